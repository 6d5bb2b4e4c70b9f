package worker

import (
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/sdk/client"
)

// metricLabels are the SDK's tags that are kept. Prometheus wants the same labels on every sample
// of a metric, and reads an empty one as absent.
var metricLabels = []string{"task_queue", "workflow_type", "activity_type", "operation", "worker_type", "poller_type"}

// From a quick call to a long training.
var secondsBuckets = prometheus.ExponentialBuckets(0.005, 3, 13)

// metricsHandler records the SDK's metrics in a Prometheus registry.
type metricsHandler struct {
	*metricFamilies
	labels prometheus.Labels
}

type metricFamilies struct {
	registry *prometheus.Registry
	mutex    sync.Mutex
	byName   map[string]prometheus.Collector
}

func newMetricsHandler(registry *prometheus.Registry) metricsHandler {
	labels := prometheus.Labels{}
	for _, name := range metricLabels {
		labels[name] = ""
	}
	return metricsHandler{&metricFamilies{registry: registry, byName: map[string]prometheus.Collector{}}, labels}
}

func family[Options any, Family prometheus.Collector](f *metricFamilies, name string, create func(Options, []string) Family, options Options) Family {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	found, known := f.byName[name].(Family)
	if !known {
		found = create(options, metricLabels)
		f.byName[name] = found
		_ = f.registry.Register(found) // a name that Prometheus refuses is only not shown
	}
	return found
}

func (h metricsHandler) WithTags(tags map[string]string) client.MetricsHandler {
	h.labels = maps.Clone(h.labels)
	for _, name := range metricLabels {
		if value, ok := tags[name]; ok {
			h.labels[name] = value
		}
	}
	return h
}

func (h metricsHandler) Counter(name string) client.MetricsCounter {
	name += "_total"
	return counter{family(h.metricFamilies, name, prometheus.NewCounterVec, prometheus.CounterOpts{Name: name}).With(h.labels)}
}

func (h metricsHandler) Gauge(name string) client.MetricsGauge {
	return gauge{family(h.metricFamilies, name, prometheus.NewGaugeVec, prometheus.GaugeOpts{Name: name}).With(h.labels)}
}

func (h metricsHandler) Timer(name string) client.MetricsTimer {
	name += "_seconds"
	return timer{family(h.metricFamilies, name, prometheus.NewHistogramVec, prometheus.HistogramOpts{Name: name, Buckets: secondsBuckets}).With(h.labels)}
}

type (
	counter struct{ to prometheus.Counter }
	gauge   struct{ to prometheus.Gauge }
	timer   struct{ to prometheus.Observer }
)

func (c counter) Inc(by int64)            { c.to.Add(float64(by)) }
func (g gauge) Update(value float64)      { g.to.Set(value) }
func (t timer) Record(took time.Duration) { t.to.Observe(took.Seconds()) }

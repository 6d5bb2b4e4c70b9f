package worker

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.temporal.io/sdk/client"
)

// Endpoints serve /healthz, /readyz and /metrics. None of them shows anything about patients.
type Endpoints struct {
	Address string                // where they listen
	Metrics client.MetricsHandler // for Options

	server http.Server
	ready  atomic.Pointer[Connection]
}

// Listen starts the endpoints at host:port.
func Listen(address string) (*Endpoints, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	e := &Endpoints{Address: listener.Addr().String(), Metrics: newMetricsHandler(registry)}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /readyz", e.checkReady)
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	e.server.Handler, e.server.ReadHeaderTimeout = routes, 10*time.Second
	go func() { _ = e.server.Serve(listener) }() // it returns once closed
	return e, nil
}

// SetReady makes /readyz answer 200 while conn's server does. With nil it answers 503.
func (e *Endpoints) SetReady(conn *Connection) { e.ready.Store(conn) }

func (e *Endpoints) checkReady(w http.ResponseWriter, request *http.Request) {
	conn := e.ready.Load()
	if conn == nil {
		http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
		return
	}
	ctx, cancel := context.WithTimeout(request.Context(), 2*time.Second)
	defer cancel()
	if _, err := conn.Client.CheckHealth(ctx, &client.CheckHealthRequest{}); err != nil {
		http.Error(w, fmt.Sprintf("Temporal does not answer: %v", err), http.StatusServiceUnavailable)
	}
}

// Close stops the endpoints.
func (e *Endpoints) Close() { _ = e.server.Close() }

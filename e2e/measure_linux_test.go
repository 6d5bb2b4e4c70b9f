package e2e

import (
	"os"
	"runtime/debug"
	"syscall"
	"testing"
	"time"
)

// A cost is the wall time and peak memory of some runs of one command.
type cost struct {
	runs               int
	seconds, megabytes float64
	stages             map[string]float64
}

// measure runs study.yaml, start-up included, and adds it to the cost.
func (d *desk) measure(c *cost) output {
	d.Helper()
	// Linux starts a child's peak at its parent's, so forget what preparing the data took.
	debug.FreeOSMemory()
	must(d, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	start := time.Now()
	run := d.start(runArguments()...)
	<-run.ended
	c.runs, c.seconds = c.runs+1, c.seconds+time.Since(start).Seconds()
	run.expect(done)
	if usage, ok := run.command.ProcessState.SysUsage().(*syscall.Rusage); ok {
		c.megabytes = max(c.megabytes, float64(usage.Maxrss)*1024/1e6)
	}
	out := d.output("out")
	if c.stages == nil {
		c.stages = map[string]float64{}
	}
	for name, stage := range out.stages() {
		c.stages[name] += stage.Seconds
	}
	return out
}

func (d *desk) measureCold(c *cost) output {
	d.Helper()
	d.remove(".forewarn")
	d.remove("out")
	return d.measure(c)
}

func (c *cost) report(b *testing.B, prefix string) {
	b.ReportMetric(0, "ns/op") // it would count the preparation too
	b.ReportMetric(c.seconds/float64(c.runs), prefix+"s/op")
	b.ReportMetric(c.megabytes, prefix+"peak-MB")
}

func (c *cost) reportStages(b *testing.B) {
	for name, seconds := range c.stages {
		b.ReportMetric(seconds/float64(c.runs), name+"-s")
	}
}

// in is the same desk for a part of a benchmark.
func (d *desk) in(b *testing.B) *desk {
	part := *d
	part.TB = b
	return &part
}

// benchmarkCold measures the desk's study from an empty state folder.
func (d *desk) benchmarkCold(b *testing.B) {
	d = d.in(b)
	var c cost
	for b.Loop() {
		d.measureCold(&c)
	}
	c.report(b, "")
	c.reportStages(b)
}

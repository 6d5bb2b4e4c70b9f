package worker

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"go.temporal.io/sdk/interceptor"
	sdkworker "go.temporal.io/sdk/worker"
)

// Config says what a worker does.
type Config struct {
	TaskQueue      string
	Concurrency    int           // activities at once; DefaultConcurrency if 0
	StopTimeout    time.Duration // how long running activities may go on after stop is called
	Register       func(sdkworker.Registry)
	ActivitiesOnly bool // take no workflow tasks
}

// DefaultConcurrency is one more than the cores, so that none idles while a task is handed over.
func DefaultConcurrency() int { return runtime.GOMAXPROCS(0) + 1 }

// Without a checksum the SDK hashes the whole binary at each start. Nothing here reads it.
var skipBinaryHash = sync.OnceFunc(func() { sdkworker.SetBinaryChecksum("forewarn") })

// Start polls a task queue until stop is called. stop lets running activities finish for
// StopTimeout and then cancels them; Temporal gives those to another worker.
func Start(conn *Connection, config Config) (stop func(), err error) {
	skipBinaryHash()
	concurrency := cmp.Or(config.Concurrency, DefaultConcurrency())
	worker := sdkworker.New(conn.Client, config.TaskQueue, sdkworker.Options{
		MaxConcurrentActivityExecutionSize: concurrency,
		MaxConcurrentActivityTaskPollers:   min(concurrency, 16),
		MaxConcurrentWorkflowTaskPollers:   4,
		DisableWorkflowWorker:              config.ActivitiesOnly,
		// A dead worker's workflows move on after this long.
		StickyScheduleToStartTimeout: time.Second,
		// Cancellation reaches an activity in the answer to a heartbeat.
		MaxHeartbeatThrottleInterval:     500 * time.Millisecond,
		DefaultHeartbeatThrottleInterval: 500 * time.Millisecond,
		// Activities keep every core busy, so a healthy workflow may wait long for one.
		DeadlockDetectionTimeout: time.Minute,
		WorkerStopTimeout:        config.StopTimeout,
		OnFatalError:             conn.fail,
		Interceptors:             []interceptor.WorkerInterceptor{&activityLogger{}},
	})
	config.Register(worker)
	if err := worker.Start(); err != nil {
		return nil, err
	}
	// The SDK first takes leave of the server, and keeps trying if that is gone.
	return func() { within(config.StopTimeout+time.Second, worker.Stop) }, nil
}

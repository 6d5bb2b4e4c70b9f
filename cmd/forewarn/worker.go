package main

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn"
	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/worker"
)

const (
	defaultListen = "127.0.0.1:9464"
	// memoryPerActivity is the allowance from which a memory limit lowers the default concurrency.
	memoryPerActivity = 256 << 20
)

type workerOptions struct {
	connectFlags
	config      worker.Config
	policy      activities.SitePolicy
	memoryLimit string
	listen      string
	logFormat   string
	logLevel    slog.Level
}

func workerCommand() *cobra.Command {
	var options workerOptions
	command := &cobra.Command{
		Use:   "worker",
		Short: "Work on studies and schedules until stopped",
		Long: "Work on studies and schedules until stopped. Without --temporal it also runs the embedded server,\n" +
			"which other commands with the same --state then use.\n\n" +
			"On Ctrl-C or SIGTERM it takes no new task and lets running ones finish for --stop-timeout.\n" +
			"A second signal ends it at once. Either way, nothing that was finished is lost.",
		Example: "  forewarn worker --ui\n  forewarn worker --temporal temporal.example.org:7233 --tls --store s3://bucket/store",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			switch guarded := len(options.policy.Allow) > 0; {
			case guarded && options.taskQueue == "":
				return fault.Inputf("--allow makes this a site's own worker, which runs no whole study. Give it the site's --task-queue")
			case !guarded && command.Flags().Changed("min-cohort"):
				return fault.Inputf("--min-cohort guards only a site's own worker. Add --allow LOCATION")
			}
			return options.serve(command.Context())
		},
	}
	flags := command.Flags()
	options.add(flags)
	flags.StringArrayVar(&options.policy.Allow, "allow", nil, "make this a site's own worker, which reads only this `location` (repeatable) and releases only final figures")
	flags.IntVar(&options.policy.MinCohort, "min-cohort", 50, "with --allow, the fewest `patients` that a figure or model may come from")
	flags.IntVar(&options.config.Concurrency, "concurrency", 0, "the most `tasks` at once (default: one more than the cores, twice that with an S3 store, within --memory-limit)")
	flags.StringVar(&options.memoryLimit, "memory-limit", "", "a `size`, such as 4GiB, to keep memory under where the tasks allow it")
	flags.DurationVar(&options.config.StopTimeout, "stop-timeout", 30*time.Second, "the `time` that running tasks get to finish when the worker is stopped")
	flags.StringVar(&options.listen, "listen", defaultListen, "the `host:port` of /healthz, /readyz and /metrics, or off")
	flags.StringVar(&options.logFormat, "log-format", "text", "the log's `format`: text or json")
	flags.TextVar(&options.logLevel, "log-level", slog.LevelInfo, "the lowest `level` logged: debug, info, warn or error")
	flags.StringVar(&options.UIAddress, "ui", "", "serve the embedded server's Web UI, read-only, at a loopback `host:port`")
	flags.Lookup("ui").NoOptDefVal = "127.0.0.1:8233"
	return command
}

func (o *workerOptions) serve(ctx context.Context) error {
	if err := cmp.Or(o.setUpLog(), o.setLimits()); err != nil {
		return err
	}
	setReady := func(*worker.Connection) {}
	if o.listen != "off" {
		endpoints, err := o.openEndpoints()
		if err != nil {
			return err
		}
		defer endpoints.Close()
		o.Metrics, setReady = endpoints.Metrics, endpoints.SetReady
		slog.Info("serving health and metrics", "address", endpoints.Address)
	}

	o.Serve = true
	o.Waiting = func(reason string) { slog.Warn(reason) }
	s, err := o.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	// A wrong bucket or wrong keys would otherwise fail every task that this worker takes.
	if _, err := s.store.Has(ctx, "probe"); blob.IsPermanent(err) {
		return err
	}
	if o.UIAddress != "" {
		slog.Info("serving the Web UI", "url", "http://"+o.UIAddress)
	}

	o.config.TaskQueue = s.queue
	stop, err := worker.Serve(s.Connection, o.config, s.store, o.policy)
	if err != nil {
		return err
	}
	setReady(s.Connection)
	slog.Info("worker ready", "task_queue", s.queue, "concurrency", o.config.Concurrency, "hosts_temporal", s.Hosted, "build", forewarn.Version())

	ctx, cancel := s.Watch(ctx)
	defer cancel()
	<-ctx.Done()
	setReady(nil)
	slog.Info("worker stopping", "cause", context.Cause(ctx), "stop_timeout", o.config.StopTimeout.String())
	stop()
	return s.Err()
}

func (o *workerOptions) setUpLog() error {
	options := &slog.HandlerOptions{Level: o.logLevel}
	switch o.logFormat {
	case "text":
		o.Logger = slog.New(slog.NewTextHandler(os.Stderr, options))
	case "json":
		o.Logger = slog.New(slog.NewJSONHandler(os.Stderr, options))
	default:
		return fault.Inputf("--log-format is text or json, not %q", o.logFormat)
	}
	slog.SetDefault(o.Logger)
	slog.SetLogLoggerLevel(slog.LevelDebug) // the Web UI chatters through package log
	return nil
}

func (o *workerOptions) setLimits() error {
	if o.config.Concurrency < 0 || o.config.StopTimeout < 0 || o.policy.MinCohort < 0 {
		return fault.Inputf("--concurrency, --stop-timeout and --min-cohort must not be negative")
	}
	concurrency := o.concurrency()
	if o.memoryLimit != "" {
		limit, err := humanize.ParseBytes(o.memoryLimit)
		if err != nil || limit < memoryPerActivity || limit > math.MaxInt64 {
			return fault.Inputf("--memory-limit takes a size of %s or more, such as 4GiB, not %q", humanize.IBytes(memoryPerActivity), o.memoryLimit)
		}
		debug.SetMemoryLimit(int64(limit))
		concurrency = int(min(uint64(concurrency), limit/memoryPerActivity))
	}
	o.config.Concurrency = cmp.Or(o.config.Concurrency, concurrency)
	return nil
}

// openEndpoints leaves the default port to the first worker of a machine and gives later ones any.
func (o *workerOptions) openEndpoints() (*worker.Endpoints, error) {
	endpoints, err := worker.Listen(o.listen)
	if err != nil && o.listen == defaultListen {
		endpoints, err = worker.Listen("127.0.0.1:0")
	}
	if err != nil {
		return nil, fault.Inputf("--listen: %v. Give another host:port, or off", err)
	}
	return endpoints, nil
}

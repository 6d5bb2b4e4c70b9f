package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/studyfile"
	"github.com/forewarn/forewarn/worker"
)

// connectFlags say which Temporal and which store a command uses.
type connectFlags struct {
	worker.Options
	store     string
	taskQueue string
}

func (f *connectFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.State, "state", ".forewarn", "the `folder` for the embedded Temporal server and the default store")
	flags.StringVar(&f.store, "store", "", "a `folder` or s3://bucket/prefix for intermediate results (default: in the state folder)")
	flags.StringVar(&f.Address, "temporal", "", "a Temporal cluster's `host:port` (default: an embedded server)")
	flags.StringVar(&f.Namespace, "namespace", "default", "the cluster's `namespace`")
	flags.StringVar(&f.taskQueue, "task-queue", "", "the workers' task `queue` (default: named after the store)")
}

// session is an open connection and store.
type session struct {
	*worker.Connection
	store *artifact.Store
	queue string // the one that lasting workers of this store poll
}

func (f *connectFlags) connect(ctx context.Context) (*session, error) {
	location, err := studyfile.Resolve(".", cmp.Or(f.store, filepath.Join(f.State, "store")))
	if err != nil {
		return nil, err
	}
	if f.store == "" {
		if err := worker.PrepareState(f.State); err != nil {
			return nil, err
		}
	}
	objects, err := blob.Open(ctx, location, blob.Options{})
	if err != nil {
		return nil, err
	}
	f.Waiting = func(reason string) { note("%s", reason) }
	connection, err := worker.Connect(ctx, f.Options)
	if err != nil {
		return nil, err
	}
	return &session{connection, artifact.NewStore(objects), cmp.Or(f.taskQueue, f.queueOf(location))}, nil
}

// queueOf names a task queue after a store, so that only workers that can read it share one.
func (f *connectFlags) queueOf(store string) string {
	if f.Address == "" && f.store == "" {
		return "forewarn"
	}
	host := ""
	if f.Address != "" && !strings.Contains(store, "://") {
		host, _ = os.Hostname()
	}
	return "forewarn-" + artifact.Digest(host, strings.TrimSuffix(store, "/"))[:12]
}

// with connects for the length of one call.
func (f *connectFlags) with(ctx context.Context, use func(context.Context, *session) error) error {
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	return use(ctx, s)
}

package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/studyfile"
	"github.com/forewarn/forewarn/worker"
)

// connectFlags say which Temporal and which store a command uses.
type connectFlags struct {
	worker.Options
	store      string
	taskQueue  string
	apiKeyFile string
}

func (f *connectFlags) add(flags *pflag.FlagSet) {
	// Each of these can also be set in the environment: --task-queue as FOREWARN_TASK_QUEUE.
	text := func(value *string, name, fallback, usage string) {
		flags.StringVar(value, name, cmp.Or(os.Getenv("FOREWARN_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))), fallback), usage)
	}
	text(&f.State, "state", ".forewarn", "the `folder` for the embedded Temporal server and the default store")
	text(&f.store, "store", "", "a `folder` or s3://bucket/prefix for intermediate results (default: in the state folder)")
	text(&f.Address, "temporal", "", "a Temporal cluster's `host:port` (default: an embedded server)")
	text(&f.Namespace, "namespace", "default", "the cluster's `namespace`")
	text(&f.taskQueue, "task-queue", "", "the workers' task `queue` (default: named after the store)")
	text(&f.CA, "tls-ca", "", "a PEM `file` with the cluster's certificate authority (default: the system's)")
	text(&f.Cert, "tls-cert", "", "a PEM `file` with a client certificate for the cluster")
	text(&f.Key, "tls-key", "", "a PEM `file` with that certificate's key")
	text(&f.ServerName, "tls-server-name", "", "the `name` in the cluster's certificate, if it is not the address")
	text(&f.apiKeyFile, "api-key-file", "", "a `file` with the cluster's API key (default: $"+apiKeyVariable+")")
	useTLS := !slices.Contains([]string{"", "0", "false"}, os.Getenv("FOREWARN_TLS"))
	flags.BoolVar(&f.TLS, "tls", useTLS, "reach the cluster over TLS; implied by an API key and the other --tls flags")
}

// The key has no flag of its own, since other users can read a command's arguments.
const apiKeyVariable = "FOREWARN_API_KEY"

func (f *connectFlags) apiKey() (string, error) {
	if f.apiKeyFile == "" {
		return os.Getenv(apiKeyVariable), nil
	}
	content, err := os.ReadFile(f.apiKeyFile)
	if err != nil {
		return "", fault.Inputf("cannot read the API key: %v", err)
	}
	key := strings.TrimSpace(string(content))
	if key == "" {
		return "", fault.Place{File: f.apiKeyFile}.Errorf("this file is empty. Put the API key in it")
	}
	return key, nil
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
	if f.APIKey, err = f.apiKey(); err != nil {
		return nil, err
	}
	if f.Waiting == nil {
		f.Waiting = func(reason string) { note("%s", reason) }
	}
	connection, err := worker.Connect(ctx, f.Options)
	if err != nil {
		return nil, err
	}
	return &session{connection, artifact.NewStore(objects), cmp.Or(f.taskQueue, f.queueOf(location))}, nil
}

// concurrency is higher with a bucket for a store, since tasks then spend much of their time waiting.
func (f *connectFlags) concurrency() int {
	if isURL(f.store) {
		return 2 * worker.DefaultConcurrency()
	}
	return worker.DefaultConcurrency()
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
	ctx, cancel := s.Watch(ctx)
	defer cancel()
	if err := use(ctx, s); err != nil {
		return cmp.Or(s.Err(), err)
	}
	return nil
}

// Package worker connects to Temporal, embedded in this process or on a cluster, and runs
// forewarn's workflows and activities on it.
package worker

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/forewarn/forewarn/internal/fault"
)

// Options say which Temporal to use.
type Options struct {
	State     string // the folder that holds the embedded server's files
	Address   string // a cluster's host:port; empty for the embedded server
	Namespace string // "default" if empty

	// For a cluster. Any of the others implies TLS. CA, Cert and Key name PEM files.
	TLS                       bool
	CA, Cert, Key, ServerName string
	APIKey                    string

	// For the embedded server.
	Serve     bool                // this process stays, so others may use its server and need not wait
	Attach    bool                // use the server of whichever process has one, even a passing one
	UIAddress string              // a loopback host:port for the read-only Web UI; empty for none
	Waiting   func(reason string) // called once before waiting for another process

	Logger  *slog.Logger          // nil discards
	Metrics client.MetricsHandler // nil for none
}

// Connection is a client and, if Hosted, the server behind it.
type Connection struct {
	Client client.Client
	Hosted bool // this process runs the embedded server

	failed  context.Context
	fail    context.CancelCauseFunc
	closers []func()
	closed  sync.Once
}

// Connect dials the cluster at options.Address. Without one it starts the embedded server, or, if
// another process holds the state folder, attaches to that one's server or waits for it to end.
func Connect(ctx context.Context, options Options) (*Connection, error) {
	options.Namespace = cmp.Or(options.Namespace, client.DefaultNamespace)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	c := &Connection{}
	c.failed, c.fail = context.WithCancelCause(context.Background())
	var err error
	switch {
	case options.Address != "" && options.UIAddress != "":
		err = fault.Inputf("--ui is for the embedded server. A cluster has its own Web UI")
	case options.Address != "":
		err = c.dialCluster(ctx, options)
	case options.usesTLS():
		err = fault.Inputf("TLS settings and API keys are for a cluster. Give its address with --temporal")
	default:
		err = c.useEmbedded(ctx, options)
	}
	if err != nil {
		c.Close()
		return nil, cmp.Or(c.Err(), err)
	}
	return c, nil
}

// Watch returns a context that also ends when the connection can do no more work, as when the
// embedded server's disk is full. context.Cause then says why.
func (c *Connection) Watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	forget := context.AfterFunc(c.failed, func() { cancel(context.Cause(c.failed)) })
	return ctx, func() { forget(); cancel(nil) }
}

// Err says why the connection can do no more work, or is nil.
func (c *Connection) Err() error { return context.Cause(c.failed) }

// Close ends the client, and the server if Hosted. Stop the workers first.
func (c *Connection) Close() {
	c.closed.Do(func() {
		for _, closer := range slices.Backward(c.closers) {
			closer()
		}
	})
}

func (c *Connection) onClose(closer func()) { c.closers = append(c.closers, closer) }

// dialTimeout bounds the wait for a server that does not answer at all.
const dialTimeout = 5 * time.Second

func (o Options) clientOptions(address string) client.Options {
	// gRPC's own pauses grow to many seconds, which is how long a restarted server would be missed.
	reconnect := backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second}
	return client.Options{
		HostPort: address, Namespace: o.Namespace, MetricsHandler: o.Metrics,
		Logger: sdklog.NewStructuredLogger(o.Logger),
		ConnectionOptions: client.ConnectionOptions{
			GetSystemInfoTimeout: dialTimeout,
			DialOptions: []grpc.DialOption{
				grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: dialTimeout}),
				grpc.WithChainUnaryInterceptor(forgiveLostHeartbeat),
			},
		},
	}
}

// within runs a call that cannot be cancelled, and gives up waiting for it after a limit.
func within(limit time.Duration, call func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		call()
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

package activities

import (
	"context"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/forewarn/forewarn/internal/artifact"
)

// Heartbeat is how far an activity has come.
type Heartbeat struct {
	Done, Total int
	Checkpoint  artifact.Key `json:",omitempty"` // what another attempt will continue from
}

const heartbeatInterval = 500 * time.Millisecond

type latestHeartbeat struct{}

// startHeartbeats repeats the latest progress until stopped, which is also how cancellation arrives.
func startHeartbeats(ctx context.Context) (_ context.Context, stop func()) {
	var latest atomic.Pointer[Heartbeat]
	latest.Store(&Heartbeat{Total: 1})
	stopped := make(chan struct{})
	go func() {
		ticker := time.NewTicker(heartbeatInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				activity.RecordHeartbeat(ctx, latest.Load())
			case <-stopped:
				return
			}
		}
	}()
	return context.WithValue(ctx, latestHeartbeat{}, &latest), func() { close(stopped) }
}

func reportProgress(ctx context.Context, heartbeat Heartbeat) {
	if latest, ok := ctx.Value(latestHeartbeat{}).(*atomic.Pointer[Heartbeat]); ok {
		latest.Store(&heartbeat)
	}
}

package worker

import (
	"context"
	"time"

	sdkworker "go.temporal.io/sdk/worker"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/workflows"
)

const useRecordInterval = 30 * time.Second

// Serve starts a worker for forewarn's studies. One with a site policy runs no workflows: it only
// does what its operator allowed, for whoever coordinates the study.
func Serve(conn *Connection, config Config, store *artifact.Store, policy activities.SitePolicy) (stop func(), err error) {
	config.ActivitiesOnly = len(policy.Allow) > 0
	config.Register = func(registry sdkworker.Registry) {
		activities.Register(registry, activities.NewEnv(store, policy))
		if !config.ActivitiesOnly {
			workflows.Register(registry)
		}
	}
	stopPolling, err := Start(conn, config)
	if err != nil {
		return nil, err
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last := false; !last; {
			select {
			case <-time.After(useRecordInterval):
			case <-stopping:
				last = true
			}
			ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
			_ = store.RecordUses(ctx) // without a record, prune may remove what must then be made again
			cancel()
		}
	}()
	return func() {
		stopPolling()
		close(stopping)
		<-stopped
	}, nil
}

// Package parallel runs the steps of a loop on several goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls step for 0 … n−1 on all cores. See Limit.
func For(ctx context.Context, n int, step func(i int) error) error {
	return Limit(ctx, n, runtime.GOMAXPROCS(0), step)
}

// Each is For, for steps that are brief and cannot fail.
func Each(n int, step func(i int)) {
	_ = For(context.Background(), n, func(i int) error {
		step(i)
		return nil
	})
}

// Limit calls step for 0 … n−1, at most width at a time, and starts none after a failure.
// It returns the error of the lowest failing step, so that a message does not depend on timing.
func Limit(ctx context.Context, n, width int, step func(i int) error) error {
	var (
		next     atomic.Int64
		mutex    sync.Mutex
		failure  error
		failedAt = n
		group    sync.WaitGroup
	)
	for range min(n, width) {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				err := ctx.Err()
				if err == nil {
					err = step(i)
				}
				if err != nil {
					next.Store(int64(n))
					mutex.Lock()
					if i < failedAt {
						failure, failedAt = err, i
					}
					mutex.Unlock()
				}
			}
		})
	}
	group.Wait()
	return failure
}

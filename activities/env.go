package activities

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/moby/locker"
	"golang.org/x/sync/semaphore"

	"github.com/forewarn/forewarn/internal/artifact"
)

// Env is what a worker's activities share.
type Env struct {
	store   *artifact.Store
	policy  SitePolicy
	decoded *expirable.LRU[string, any]
	locks   locker.Locker
	memory  *semaphore.Weighted
}

// SitePolicy is what a hospital's operator lets studies do. With no Allow, the worker guards no site.
type SitePolicy struct {
	Allow     []string // the only locations that may be read
	MinCohort int      // the fewest patients that a figure or a model may come from
}

// NewEnv prepares activities that keep their artifacts in store.
func NewEnv(store *artifact.Store, policy SitePolicy) *Env {
	return &Env{
		store: store, policy: policy,
		decoded: expirable.NewLRU[string, any](512, nil, 2*time.Minute),
		memory:  semaphore.NewWeighted(sharedMemory),
	}
}

func (e *Env) guardsSite() bool { return len(e.policy.Allow) > 0 }

func (e *Env) tooFew(patients int) bool { return e.guardsSite() && patients < e.policy.MinCohort }

// requestsAtOnce is how many small artifacts one activity reads or writes together.
const requestsAtOnce = 16

// sharedMemory is roughly how many bytes the site-wide activities of one worker may hold together.
// One that needs more runs alone.
const sharedMemory = 768 << 20

func (e *Env) reserve(ctx context.Context, bytes int) (release func(), err error) {
	weight := int64(min(bytes, sharedMemory))
	if err := e.memory.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { e.memory.Release(weight) }, nil
}

func (e *Env) lock(name string) (unlock func()) {
	e.locks.Lock(name)
	return func() { _ = e.locks.Unlock(name) } // fails only if not locked
}

// cached loads a value that never changes once for all the tasks that need it.
func cached[T any](e *Env, name any, load func() (T, error)) (T, error) {
	key := fmt.Sprintf("%T %v", *new(T), name)
	defer e.lock(key)()
	known, _ := e.decoded.Get(key)
	if value, ok := known.(T); ok {
		return value, nil
	}
	value, err := load()
	if err == nil {
		e.decoded.Add(key, value)
	}
	return value, err
}

// shared is kind.Get through the cache. The value must not be changed.
func shared[T any](ctx context.Context, e *Env, kind artifact.Of[T], key artifact.Key) (*T, error) {
	return cached(e, key, func() (*T, error) { return kind.Get(ctx, e.store, key) })
}

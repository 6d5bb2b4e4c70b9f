package artifact

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/parallel"
)

// Object stores keep no time of last access, so readers leave lists of the keys they used.
var useLists = Of[[]Key]{"uses.json"}

type uses struct {
	mutex sync.Mutex
	keys  map[Key]bool
}

func (u *uses) note(keys ...Key) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.keys == nil {
		u.keys = map[Key]bool{}
	}
	for _, key := range keys {
		u.keys[key] = true
	}
}

func (u *uses) take() []Key {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	keys := slices.Collect(maps.Keys(u.keys))
	u.keys = nil
	return keys
}

// RecordUses tells Prune which artifacts were read since the last call.
func (s *Store) RecordUses(ctx context.Context) error {
	keys := s.uses.take()
	if len(keys) == 0 {
		return nil
	}
	err := useLists.Put(ctx, s, useLists.Name(rand.Text()), &keys)
	if err != nil {
		s.uses.note(keys...)
	}
	return err
}

// Pruned counts what Prune removed, or would remove, and what it left.
type Pruned struct {
	Removed, Kept           int
	RemovedBytes, KeptBytes int64
}

// Prune removes the artifacts that were neither written nor read since cutoff and can be made again.
func (s *Store) Prune(ctx context.Context, cutoff time.Time, dryRun bool) (Pruned, error) {
	objects, err := s.objects.List(ctx, "")
	if err != nil {
		return Pruned{}, err
	}
	used := map[Key]bool{}
	for _, object := range objects {
		if key := Key(object.Key); useLists.Holds(key) && !object.Modified.Before(cutoff) {
			keys, err := useLists.Get(ctx, s, key)
			if IsLost(err) {
				continue
			} else if err != nil {
				return Pruned{}, err
			}
			for _, key := range *keys {
				used[key] = true
			}
		}
	}
	var pruned Pruned
	var stale []blob.Object
	for _, object := range objects {
		switch {
		case strings.HasPrefix(object.Key, keptPrefix), isRemakeable(object.Key) && (used[Key(object.Key)] || !object.Modified.Before(cutoff)):
			pruned.Kept++
			pruned.KeptBytes += object.Size
		case isRemakeable(object.Key):
			stale = append(stale, object)
			pruned.Removed++
			pruned.RemovedBytes += object.Size
		}
	}
	if dryRun {
		return pruned, nil
	}
	return pruned, parallel.Limit(ctx, len(stale), 16, func(i int) error { return s.objects.Delete(ctx, stale[i].Key) })
}

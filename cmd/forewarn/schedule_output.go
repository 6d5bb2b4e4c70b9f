package main

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/forewarn/forewarn/internal/fault"
)

// refuseSharedOutput keeps two schedules from replacing each other's `latest` and history.
func (s *session) refuseSharedOutput(ctx context.Context, name, out string) error {
	all, err := s.schedules(ctx)
	for _, other := range all {
		if other.name != name && placeOf(other.request.Out) == placeOf(out) {
			return fault.Inputf("schedule %q already keeps its runs in %s. Give another --out, or delete that schedule", other.name, other.request.Out)
		}
	}
	return err
}

// placeOf is the same for all spellings of an output, which need not exist yet.
func placeOf(out string) string {
	if strings.Contains(out, "://") {
		return strings.TrimRight(out, "/")
	}
	if resolved, err := filepath.EvalSymlinks(out); err == nil {
		return resolved
	}
	if parent := filepath.Dir(out); parent != out {
		return filepath.Join(placeOf(parent), filepath.Base(out))
	}
	return out
}

// awaitListed gives the lagging list time to show a new schedule, so that the next create sees its output.
func (s *session) awaitListed(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for wait := 10 * time.Millisecond; pause(ctx, wait); wait = min(2*wait, time.Second) {
		if all, err := s.schedules(ctx); err != nil || slices.ContainsFunc(all, func(one scheduled) bool { return one.name == name }) {
			return
		}
	}
}

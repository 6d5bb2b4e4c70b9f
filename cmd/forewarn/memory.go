package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	minGarbageBytes   = 256 << 20
	minGarbagePercent = 20
)

// paceCollector lets garbage grow to 256 MB or a fifth of the live heap, whichever is more. Go's
// default, as much again as is live, collects a small job too often and doubles a large one's memory.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(minGarbagePercent, int(100*minGarbageBytes/max(live[0].Value.Uint64(), 16<<20))))
	// The cleanup of an unreachable value runs after the next collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}

package eval

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/eval/resample"
	"github.com/forewarn/forewarn/internal/icu"
)

// changes is how the counts at each level differ from those at the level above.
type changes struct {
	byLevel []counts
	leads   [][]leadChange
	locks   []sync.Mutex
}

type leadChange struct{ stay, from, to int }

// A walker lowers the threshold through one stay after another, and notes where its counts change.
type walker struct {
	*judge
	changes *changes
	batches [][countKinds]resample.Batch // per level

	levels  []int32 // per row
	last    []int32 // per level, 1 + its last row
	before  []int32 // per row, 1 + the row before it at the same level
	present bitset  // the levels that the stay has
	high    bitset  // rows
}

func newWalker(j *judge, c *changes) *walker {
	n := len(c.byLevel)
	return &walker{
		judge: j, changes: c,
		batches: make([][countKinds]resample.Batch, n), last: make([]int32, n), present: make(bitset, n/64+1),
	}
}

func resized[S ~[]E, E any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

func (w *walker) walk(i int, fill func(stay *icu.Stay, levels []int32)) {
	stay := &w.Stays[i]
	w.levels, w.before = resized(w.levels, stay.Rows), resized(w.before, stay.Rows)
	w.high = resized(w.high, stay.Rows/64+1)
	clear(w.high)
	fill(stay, w.levels)
	for t, level := range w.levels {
		w.before[t], w.last[level] = w.last[level], int32(t+1)
		w.present.set(int(level))
	}
	var seen progress
	for word := len(w.present) - 1; word >= 0; word-- {
		for w.present[word] != 0 {
			bit := bits.Len64(w.present[word]) - 1
			w.present[word] &^= 1 << bit
			level := 64*word + bit
			switch {
			case level == 0:
			case stay.Septic:
				w.lowerSeptic(i, level, &seen)
			default:
				w.lowerNonSeptic(i, level, &seen)
			}
			w.last[level] = 0
		}
	}
}

// progress is a stay's counts at the level above.
type progress struct{ alerts, timely, lead int }

func (w *walker) lowerNonSeptic(i, level int, seen *progress) {
	rows, episodes := 0, 0
	for t := int(w.last[level]) - 1; t >= 0; t = int(w.before[t]) - 1 {
		rows++
		episodes += 1 - w.high.get(max(t-1, 0)) - w.high.get(t+1)
		w.high.set(t)
	}
	alerts, _ := w.fire(len(w.levels))
	w.note(level, falseHighRows, i, rows)
	w.note(level, falseEpisodes, i, episodes)
	w.note(level, falseAlerts, i, alerts-seen.alerts)
	seen.alerts = alerts
}

func (w *walker) lowerSeptic(i, level int, seen *progress) {
	stay := &w.Stays[i]
	now, gain := progress{lead: seen.lead}, 0
	for t := int(w.last[level]) - 1; t >= 0; t = int(w.before[t]) - 1 {
		gain += alert.Gain(stay, t)
		now.lead = max(now.lead, stay.Onset-t)
		w.high.set(t)
	}
	var last int
	now.alerts, last = w.fire(stay.RowsBeforeOnset())
	now.timely = count(now.alerts > 0 && w.Policy.Timely(last, stay.Onset))
	w.note(level, septicGain, i, gain)
	w.note(level, septicAlerts, i, now.alerts-seen.alerts)
	w.note(level, timely, i, now.timely-seen.timely) // an earlier alert's snooze can take a detection away
	if now.lead != seen.lead {
		w.note(level, detected, i, count(seen.lead == 0))
		w.note(level, detectedAtFirstRow, i, count(now.lead == stay.Onset))
		w.changes.locks[level].Lock()
		w.changes.leads[level] = append(w.changes.leads[level], leadChange{i, seen.lead, now.lead})
		w.changes.locks[level].Unlock()
	}
	*seen = now
}

// fire counts the alerts before row end, and finds the last. It is Policy.Fire on bits.
func (w *walker) fire(end int) (alerts, last int) {
	snooze := max(w.Policy.Snooze, 1)
	for t := 0; t < end; {
		ahead := w.high[t>>6] >> (t & 63)
		if ahead == 0 {
			t = (t | 63) + 1
			continue
		}
		if t += bits.TrailingZeros64(ahead); t < end {
			alerts, last = alerts+1, t
		}
		t += snooze
	}
	return alerts, last
}

func (w *walker) note(level, kind, stay, change int) {
	if change != 0 && w.weights.Put(&w.batches[level][kind], stay, change) {
		w.drain(level, kind)
	}
}

func (w *walker) drain(level, kind int) {
	w.changes.locks[level].Lock()
	defer w.changes.locks[level].Unlock()
	w.weights.Drain(&w.batches[level][kind], w.changes.byLevel[level][kind])
}

func (w *walker) finish() {
	for level := range w.batches {
		for kind := range countKinds {
			w.drain(level, kind)
		}
	}
}

type bitset []uint64

func (b bitset) set(i int)     { b[i>>6] |= 1 << (i & 63) }
func (b bitset) get(i int) int { return int(b[i>>6] >> (i & 63) & 1) }

package activities

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/icu"
)

// span is the stays numbered from first to before end, each of a patient of its own.
func span(first, end int) (stays []icu.Stay) {
	for k := first; k < end; k++ {
		stays = append(stays, icu.Stay{ID: fmt.Sprint(k), Patient: fmt.Sprint(k), Rows: 10 + k, Digest: uint64(1 + k), Content: uint64(1 + k)})
	}
	return stays
}

// rewritten is span with other readings.
func rewritten(first, end int) []icu.Stay {
	stays := span(first, end)
	for i := range stays {
		stays[i].Digest, stays[i].Content = stays[i].Digest+1000, stays[i].Content+1000
	}
	return stays
}

func join(parts ...[]icu.Stay) []icu.Stay { return slices.Concat(parts...) }

func TestWhatCountsAsADrop(t *testing.T) {
	const least = 5
	type step struct {
		included, excluded []icu.Stay
		patients           int
		drops              []int
	}
	first := step{span(0, 20), span(100, 110), 20, []int{1}}
	for what, steps := range map[string][]step{
		"a correction is none": {{join(rewritten(0, 2), span(2, 20)), first.excluded, 0, []int{1}}},
		"a small one joins the next": {
			{span(0, 22), span(100, 111), 2, []int{1, 2}},
			{span(0, 25), span(100, 111), 5, []int{1, 3}},
		},
		"other stays under old ids":                 {{join(rewritten(0, 8), span(8, 20)), first.excluded, 8, []int{1, 2}}},
		"excluded stays under old ids":              {{span(8, 20), join(rewritten(0, 8), first.excluded), 0, []int{1, 2}}},
		"one that is all excluded":                  {{first.included, span(100, 118), 0, []int{1, 2}}},
		"all excluded, while more excluded ones go": {{first.included, span(110, 113), 0, []int{1, 2}}},
		"a correction that excludes a stay, and its undoing": {
			{span(1, 20), join(span(0, 1), first.excluded), 0, []int{1}},
			{first.included, first.excluded, 0, []int{1}},
		},
		"a withdrawn one that held an excluded stay": {
			{span(0, 30), span(100, 111), 10, []int{1, 2}},
			{first.included, first.excluded, 0, []int{1}},
		},
		"open stays that go on, end, and are open again when that is withdrawn": {
			{first.included, rewritten(100, 110), 0, []int{1}},
			{join(first.included, span(100, 110)), nil, 10, []int{1, 3}},
			{first.included, rewritten(100, 110), 0, []int{1}},
		},
	} {
		book := newArrivals()
		for reported, step := range append([]step{first}, steps...) {
			for range 2 { // as when a tick is tried again
				book.forgetAfter(reported)
				require.Equal(t, step.patients, book.note(reported+1, step.included, step.excluded, least), what)
				require.Equal(t, step.drops, book.drops(step.included, step.excluded), what)
			}
		}
	}
}

func TestADropIsNewUntilARunReportsOnItsSite(t *testing.T) {
	book, stays := newArrivals(), join(rewritten(0, 5), span(5, 30), span(100, 103))
	book.note(1, span(0, 20), span(100, 103), 5)
	for tick := 2; tick <= 4; tick++ {
		book.Baseline.Tick = tick
		book.forgetAfter(1)
		require.Zero(t, book.Baseline.Tick)
		require.Equal(t, 5+10+3, book.note(tick, stays, span(200, 201), 5))
		require.Equal(t, []int{1, tick}, book.drops(stays, span(200, 201)))
	}
	book.forgetAfter(4)
	require.Zero(t, book.note(5, stays, span(200, 201), 5))
}

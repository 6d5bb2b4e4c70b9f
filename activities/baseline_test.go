package activities

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
)

func TestTheBaselineFollowsCorrectionsAndOutlivesRemovals(t *testing.T) {
	others := rewritten(0, 100)
	for i := range others[:85] {
		others[i].Rows++
	}
	type step struct {
		stays     []icu.Stay
		described int // how many stays describe it anew
	}
	for what, steps := range map[string][]step{
		"new stays":          {{span(0, 150), 0}},
		"a rolling export":   {{span(40, 140), 0}, {span(100, 200), 0}},
		"one correction":     {{join(rewritten(0, 1), span(1, 150)), 100}, {join(rewritten(0, 1), span(1, 150)), 0}},
		"one, and few gone":  {{join(rewritten(10, 11), span(11, 150)), 90}},
		"one, and most gone": {{join(rewritten(70, 71), span(71, 150)), 0}},
		"many, once a run has compared them with the old": {{rewritten(0, 100), 0}, {join(rewritten(0, 100), span(100, 150)), 100}},
		"many, and most gone":                             {{rewritten(70, 100), 0}, {rewritten(70, 100), 30}},
		"too few left to describe":                        {{rewritten(95, 100), 0}, {rewritten(95, 100), 0}},
		"a damaged export, twice repaired":                {{rewritten(0, 100), 0}, {span(0, 100), 0}, {rewritten(0, 100), 0}, {span(0, 100), 0}},
		"other stays under the old ids":                   {{others, 0}, {others, 0}},
	} {
		b := newBaseline(1, span(0, 100), describe.Profile{})
		for i, step := range steps {
			var stays []icu.Stay
			for range 2 { // as when a tick is tried again
				stays = b.revise(i+2, i+1, step.stays, eval.MinPatients)
				require.Len(t, stays, step.described, "%s, step %d", what, i)
			}
			b.describe(stays, describe.Profile{})
		}
	}
}

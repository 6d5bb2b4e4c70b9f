package activities

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/icu"
)

func TestWhatCountsAsADrop(t *testing.T) {
	const least = 5
	book := newArrivals()
	for i, step := range []struct {
		what                     string
		stays, rewritten         int // the first few stays get other readings
		excluded, patients, last int
	}{
		{what: "the first", stays: 20, excluded: 1, patients: 20, last: 1},
		{what: "a correction is none", stays: 20, rewritten: 2, excluded: 1, last: 1},
		{what: "a small one", stays: 22, rewritten: 2, excluded: 1, patients: 2, last: 3},
		{what: "takes the small one along", stays: 25, rewritten: 2, excluded: 1, patients: 5, last: 4},
		{what: "one that is all excluded", stays: 25, rewritten: 2, excluded: 9, last: 5},
		{what: "other stays under old ids", stays: 25, rewritten: 10, excluded: 9, patients: 8, last: 6},
	} {
		stays := make([]icu.Stay, step.stays)
		for k := range stays {
			stays[k] = icu.Stay{ID: fmt.Sprint(k), Patient: fmt.Sprint(k), Digest: 1}
			if k < step.rewritten {
				stays[k].Digest = 2
			}
		}
		for range 2 { // as when a tick is tried again
			require.Equal(t, step.patients, book.note(i+1, stays, step.excluded, describe.Profile{}, least), step.what)
			drops := book.drops(stays)
			require.Equal(t, step.last, drops[len(drops)-1], step.what)
			require.Equal(t, 1, book.BaselineTick)
		}
	}
}

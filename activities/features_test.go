package activities

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/simulate"
)

func TestEachStayLiesInItsPartWhereTrainingLooksForIt(t *testing.T) {
	shard := simulate.Cohort(simulate.Hospitals[0], 1, 0, 4000)
	require.Greater(t, shard.Rows(), 2*rowsPerPart)
	parts := map[int]*icu.Cohort{}
	for _, stay := range shard.Stays {
		p, want := stay.Start/rowsPerPart, icu.Of(&stay, shard.Columns["ICULOS"])
		if parts[p] == nil {
			parts[p] = partOf(shard, p)
		}
		stay.Start %= rowsPerPart
		at, found := slices.BinarySearchFunc(parts[p].Stays, stay.Start, func(s icu.Stay, start int) int { return s.Start - start })
		require.True(t, found)
		require.Equal(t, stay, parts[p].Stays[at])
		require.Equal(t, want, icu.Of(&stay, parts[p].Columns["ICULOS"]))
	}
}

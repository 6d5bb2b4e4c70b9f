package seeded

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNextIsSplitMix64(t *testing.T) {
	require.Equal(t, []uint64{0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4}, []uint64{Next(0, 0), Next(0, 1)})
}

func TestHashNeverChangesAndKeepsNamesApart(t *testing.T) {
	// Stored splits and training lists depend on this value.
	require.Equal(t, uint64(0x969ae21a582554e), Hash(1, "validation", "A", "p000001"))
	require.NotEqual(t, Hash(1, "a", "bc"), Hash(1, "ab", "c"))
}

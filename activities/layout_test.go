package activities

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/ingest"
)

func filesNumbered(numbers []int) (files []ingest.File) {
	for _, number := range slices.Sorted(slices.Values(numbers)) {
		files = append(files, ingest.File{Name: fmt.Sprintf("p%06d.psv", number), Size: 1})
	}
	return files
}

func TestEveryFileLiesInOneShardWhateverCameBefore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		size := 1 + random.IntN(40)
		var layout [][]string
		for range 4 {
			files := filesNumbered(random.Perm(200)[:random.IntN(200)])
			shards := assignFiles(layout, files, size)
			var all []ingest.File
			for _, s := range shards {
				require.True(t, len(s.Files) >= 1 && len(s.Files) <= size)
				all = append(all, s.Files...)
			}
			slices.SortFunc(all, func(a, b ingest.File) int { return strings.Compare(a.Name, b.Name) })
			require.Equal(t, files, all)
			layout = layoutOf(shards)
		}
	}
}

func TestDropsLeaveFullShardsAloneAndSmallOnesFew(t *testing.T) {
	var numbers []int
	for i := range 400 {
		numbers = append(numbers, 1000*i)
	}
	first := assignFiles(nil, filesNumbered(numbers), 100)
	shards := first
	for drop := range 60 {
		numbers = append(numbers, 1+drop*6007)
		shards = assignFiles(layoutOf(shards), filesNumbered(numbers), 100)
		require.Equal(t, first, shards[:4])
		require.LessOrEqual(t, len(shards), 8+maxSmallShards+1)
	}
}

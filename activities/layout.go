package activities

import (
	"context"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/ingest"
)

// layouts remember which files shared a shard. Losing one costs time and changes no result.
var layouts = artifact.Of[[][]string]{Kind: "layouts.gob"}

const (
	maxShardBytes  = 16 << 20
	maxSmallShards = 16 // beyond this many, the small shards that drops leave are joined
)

func (p planner) layOut(ctx context.Context, request ingest.Request, files []ingest.File) ([]shard, error) {
	key := layouts.Name(request.Site.Data, request.Site.Limit, request.ShardSize)
	previous, err := layouts.Get(ctx, p.store, key)
	if artifact.IsLost(err) {
		previous = new([][]string)
	} else if err != nil {
		return nil, err
	}
	shards := assignFiles(*previous, files, request.ShardSize)
	return shards, layouts.Put(ctx, p.store, key, new(layoutOf(shards)))
}

func layoutOf(shards []shard) [][]string {
	layout := make([][]string, len(shards))
	for i, s := range shards {
		for _, file := range s.Files {
			layout[i] = append(layout[i], file.Name)
		}
	}
	return layout
}

// assignFiles leaves each known file with its old neighbours and gives the others new shards, so
// that a drop disturbs no shard whose files it did not touch.
func assignFiles(previous [][]string, files []ingest.File, size int) []shard {
	home := map[string]int{}
	for i, names := range previous {
		for _, name := range names {
			home[name] = i
		}
	}
	shards := make([]shard, len(previous))
	var homeless []ingest.File
	for _, file := range files {
		if i, known := home[file.Name]; known {
			shards[i].Files = append(shards[i].Files, file)
		} else {
			homeless = append(homeless, file)
		}
	}
	shards = slices.DeleteFunc(shards, func(s shard) bool { return len(s.Files) == 0 })

	isSmall := func(s shard) bool { return len(s.Files) < size/8 && totalBytes(s.Files) < maxShardBytes/8 }
	if small := slices.DeleteFunc(slices.Clone(shards), func(s shard) bool { return !isSmall(s) }); len(small) > maxSmallShards {
		shards = slices.DeleteFunc(shards, isSmall)
		for _, s := range small {
			homeless = append(homeless, s.Files...)
		}
		slices.SortFunc(homeless, func(a, b ingest.File) int { return strings.Compare(a.Name, b.Name) })
	}

	for len(homeless) > 0 {
		count, bytes := 0, int64(0)
		for ; count < min(size, len(homeless)) && bytes < maxShardBytes; count++ {
			bytes += homeless[count].Size
		}
		shards, homeless = append(shards, shard{Files: homeless[:count]}), homeless[count:]
	}
	return shards
}

func totalBytes(files []ingest.File) (total int64) {
	for _, file := range files {
		total += file.Size
	}
	return total
}

package activities

import (
	"context"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/system"
)

var featureTables = artifact.Kind("features.parquet")

func (v *view) featuresKey(shard, set string) artifact.Key {
	return featureTables.Name(shard, set, v.science().Variables)
}

// featureMaker stores the features of training shards, which folds and trials read many times.
// Scoring makes its own as it goes, which is faster than reading them.
type featureMaker struct{ *view }

// make covers shard Index of site Subject.
func (f featureMaker) make(ctx context.Context, task Task) (Done, error) {
	shard := f.design.Sites[task.Subject].Shards[task.Index]
	load, release := f.openShard(ctx, task.Subject, shard)
	defer release()
	computed := false
	for _, set := range f.design.featureSets(task.Subject) {
		made, err := f.store.Ensure(ctx, f.featuresKey(shard, set), func() ([]byte, error) {
			cohort, err := load()
			if err != nil {
				return nil, err
			}
			matrix := system.Features(set, f.science(), cohort)
			table := artifact.Columns[float32]{Names: matrix.Names, Values: matrix.Columns}
			return table.Encode()
		})
		if err != nil {
			return Done{}, err
		}
		computed = computed || made
	}
	return counted(computed, nil)
}

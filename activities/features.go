package activities

import (
	"context"
	"sync"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/system"
)

var featureTables = artifact.Kind("features.parquet")

// rowsPerPart keeps the features of a shard of long stays from filling memory. Part p holds the
// stays that start in the shard's rows from p·rowsPerPart on, and counts its rows from there.
const rowsPerPart = 1 << 16

func (v *view) featuresKey(shard, set string, part int) artifact.Key {
	return featureTables.Name(shard, set, part, v.science().Variables)
}

// partOf cuts out one part of a shard. A stay without an id stands for the end of the part before.
func partOf(shard *icu.Cohort, part int) *icu.Cohort {
	cut, first := &icu.Cohort{Columns: map[string][]float64{}}, part*rowsPerPart
	for _, stay := range shard.Stays {
		if stay.Start/rowsPerPart != part {
			continue
		}
		if len(cut.Stays) == 0 && stay.Start > first {
			cut.Stays = append(cut.Stays, icu.Stay{Rows: stay.Start - first})
		}
		cut.Stays = append(cut.Stays, stay)
	}
	rows := icu.Pack(cut.Stays)
	for name, column := range shard.Columns {
		cut.Columns[name] = column[first : first+rows]
	}
	return cut
}

// featureMaker stores the features of training shards, which folds and trials read many times.
// Scoring makes its own as it goes, which is faster than reading them.
type featureMaker struct{ *view }

// make covers shard Index of site Subject.
func (f featureMaker) make(ctx context.Context, task Task) (Done, error) {
	site := &f.design.Sites[task.Subject]
	shard := site.Shards[task.Index]
	load, release := f.openShard(ctx, task.Subject, shard)
	defer release()
	computed := false
	for _, set := range f.design.featureSets(task.Subject) {
		for part := range site.Parts[task.Index] {
			made, err := f.store.Ensure(ctx, f.featuresKey(shard, set, part), func() ([]byte, error) {
				cohort, err := load()
				if err != nil {
					return nil, err
				}
				matrix := system.Features(set, f.science(), partOf(cohort, part))
				table := artifact.Columns[float32]{Names: matrix.Names, Values: matrix.Columns}
				return table.Encode()
			})
			if err != nil {
				return Done{}, err
			}
			computed = computed || made
		}
	}
	return counted(computed, nil)
}

type shardVisitor = func(stays []icu.Stay, index []int, features feature.Matrix) error

// readFeatures streams the stored features of a set's stays.
func (v *view) readFeatures(set *gathered, features string) func(context.Context, shardVisitor) error {
	tables := sync.Pool{New: func() any { return new(artifact.Columns[float32]) }}
	return func(ctx context.Context, visit shardVisitor) error {
		return parallel.For(ctx, len(set.shards), func(i int) error {
			share := &set.shards[i]
			stays, members := map[int][]icu.Stay{}, map[int][]int{}
			for k, stay := range share.stays(set.stays) {
				part := stay.Start / rowsPerPart
				stay.Start %= rowsPerPart
				stays[part], members[part] = append(stays[part], stay), append(members[part], share.members[k])
			}
			table, _ := tables.Get().(*artifact.Columns[float32])
			defer tables.Put(table)
			for part := range stays {
				if err := table.Load(ctx, v.store, v.featuresKey(share.shard, features, part)); err != nil {
					return err
				}
				if err := visit(stays[part], members[part], feature.Matrix{Names: table.Names, Columns: table.Values}); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

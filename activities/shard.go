package activities

import (
	"context"
	"sync"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/icu"
)

var hourlyBuffers = sync.Pool{New: func() any { return new(artifact.Columns[float64]) }}

// openShard prepares to load a whole shard if it turns out to be needed. The cohort is valid until release.
func (v *view) openShard(ctx context.Context, site int, shard string) (load func() (*icu.Cohort, error), release func()) {
	table, _ := hourlyBuffers.Get().(*artifact.Columns[float64])
	return sync.OnceValues(func() (*icu.Cohort, error) {
		summary, err := shardSummaries.Get(ctx, v.store, shardSummaries.Name(shard))
		if err != nil {
			return nil, err
		}
		for i := range summary.Stays {
			summary.Stays[i].Site = v.design.Sites[site].Name
		}
		columns, err := v.hourlyColumns(ctx, shard, table)
		return &icu.Cohort{Stays: summary.Stays, Columns: columns}, err
	}), func() { hourlyBuffers.Put(table) }
}

// take loads some of a shard's stays.
func (v *view) take(ctx context.Context, shard string, stays []icu.Stay) (*icu.Cohort, error) {
	table, _ := hourlyBuffers.Get().(*artifact.Columns[float64])
	defer hourlyBuffers.Put(table)
	columns, err := v.hourlyColumns(ctx, shard, table)
	if err != nil {
		return nil, err
	}
	return (&icu.Cohort{Columns: columns}).Take(stays), nil
}

func (v *view) hourlyColumns(ctx context.Context, shard string, table *artifact.Columns[float64]) (map[string][]float64, error) {
	if err := table.Load(ctx, v.store, hourlyTables.Name(shard)); err != nil {
		return nil, err
	}
	columns := make(map[string][]float64, len(table.Names))
	for i, name := range table.Names {
		columns[name] = table.Values[i]
	}
	return columns, nil
}

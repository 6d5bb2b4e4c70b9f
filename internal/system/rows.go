package system

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// rows is some of the training stays' rows, in stay order. They are chosen before any feature is
// read, so each has its place whatever order the shards come in.
type rows struct {
	starts  []int   // stay i has the rows from starts[i] up to starts[i+1]
	hours   []int32 // each row's t
	labels  []bool
	weights []float32
}

func chooseRows(stays []icu.Stay, of target) *rows {
	chosen := &rows{starts: make([]int, 1, len(stays)+1)}
	for i := range stays {
		of.each(stays[i:i+1], func(t int, label bool, weight float32) {
			chosen.hours = append(chosen.hours, int32(t))
			chosen.labels = append(chosen.labels, label)
			chosen.weights = append(chosen.weights, weight)
		})
		chosen.starts = append(chosen.starts, len(chosen.hours))
	}
	return chosen
}

func (r *rows) count() int { return len(r.hours) }

// checkClasses refuses rows that hold nothing to learn.
func (r *rows) checkClasses(system string) error {
	switch {
	case !slices.Contains(r.labels, true):
		return fault.Inputf("%s cannot be trained, as no training stay has an onset to learn from; train on more stays, or list only systems that do not learn", system)
	case !slices.Contains(r.labels, false):
		return fault.Inputf("%s cannot be trained, as every training hour is close to an onset; add stays without one", system)
	}
	return nil
}

// newColumns makes room for the rows' features.
func (r *rows) newColumns(features int) [][]float32 { return newColumns(features, r.count()) }

func newColumns(features, rows int) [][]float32 {
	columns := make([][]float32, features)
	for j := range columns {
		columns[j] = make([]float32, rows)
	}
	return columns
}

// gather copies the chosen rows of stay i, which begins at row start of from, into rows at… of into.
func (r *rows) gather(into [][]float32, at, i int, from [][]float32, start int) {
	hours := r.hours[r.starts[i]:r.starts[i+1]]
	if len(hours) == 0 {
		return
	}
	first, unbroken := int(hours[0]), int(hours[len(hours)-1]-hours[0]) == len(hours)-1
	for j, column := range from {
		out, in := into[j][at:][:len(hours)], column[start:]
		if unbroken {
			copy(out, in[first:])
			continue
		}
		for k, t := range hours {
			out[k] = in[t]
		}
	}
}

type shardVisitor func(stays []icu.Stay, index []int, columns [][]float32)

// eachShard makes one pass over the features, with their columns in the order of names, and
// checks that it met every training stay.
func (data *TrainingSet) eachShard(ctx context.Context, names []string, visitors ...shardVisitor) error {
	var met atomic.Int64
	err := data.Each(ctx, func(stays []icu.Stay, index []int, features feature.Matrix) error {
		columns := make([][]float32, len(names))
		for j, name := range names {
			k := slices.Index(features.Names, name)
			if k < 0 {
				return fmt.Errorf("the stored features lack %s", name)
			}
			columns[j] = features.Columns[k]
		}
		for _, visit := range visitors {
			visit(stays, index, columns)
		}
		met.Add(int64(len(stays)))
		return ctx.Err()
	})
	if err == nil && int(met.Load()) != len(data.Stays) {
		return errors.New("the stored features do not cover each training stay once")
	}
	return err
}

// collect reads the features of the rows into memory.
func (r *rows) collect(ctx context.Context, data *TrainingSet, names []string) ([][]float32, error) {
	columns := r.newColumns(len(names))
	return columns, data.eachShard(ctx, names, r.collector(columns))
}

// collector copies each shard's chosen rows to their places in columns.
func (r *rows) collector(columns [][]float32) shardVisitor {
	return func(stays []icu.Stay, index []int, shard [][]float32) {
		for k, i := range index {
			r.gather(columns, r.starts[i], i, shard, stays[k].Start)
		}
	}
}

// sample draws about n of the rows, without their labels and weights.
func (r *rows) sample(n int, seed uint64) *rows {
	drawn, share := &rows{starts: make([]int, 1, len(r.starts))}, float64(n)/float64(r.count())
	stream := seeded.Hash(seed, "row sample")
	for i := range len(r.starts) - 1 {
		for row := r.starts[i]; row < r.starts[i+1]; row++ {
			if seeded.Unit(seeded.Next(stream, uint64(row))) < share {
				drawn.hours = append(drawn.hours, r.hours[row])
			}
		}
		drawn.starts = append(drawn.starts, len(drawn.hours))
	}
	return drawn
}

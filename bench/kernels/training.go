package main

import (
	"context"
	"slices"

	"github.com/forewarn/forewarn/bench/must"
	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/parallel"
)

const (
	cutRowsPerBin = 200
	rowsPerStay   = 40 // a study bins its rows a stay at a time
)

// training is a problem's training rows, loaded.
type training struct {
	recipe
	columns [][]float32
	labels  []bool
	weights []float32
	folds   []uint8
}

func loadTraining(f folder) *training {
	return &training{
		recipe: readJSON[recipe](f, "recipe.json"), columns: f.readMatrix("train"), labels: readArray[bool](f, "labels.bool"),
		weights: readArray[float32](f, "weights.f32"), folds: readArray[uint8](f, "folds.u8"),
	}
}

// grow bins the rows and grows every forest.
func (t *training) grow(ctx context.Context) *gbdt.Forest {
	binned := t.bin(ctx)
	forests := make([]*gbdt.Forest, t.Forests)
	for number := range forests {
		weights, params := slices.Clone(t.weights), t.Params
		for row, fold := range t.folds {
			if int(fold) == number {
				weights[row] = 0
			}
		}
		params.Seed = uint64(number)
		forests[number] = must.Get(gbdt.Train(ctx, gbdt.Task{Data: binned, Labels: t.labels, Weights: weights}, params))
	}
	return gbdt.Average(forests...)
}

func (t *training) bin(ctx context.Context) *gbdt.Dataset {
	rows := len(t.labels)
	sampled := min(rows, cutRowsPerBin*t.Params.Bins)
	sample := make([][]float32, len(t.columns))
	for j, column := range t.columns {
		sample[j] = make([]float32, sampled)
		for i := range sampled {
			sample[j][i] = column[i*rows/sampled]
		}
	}
	binned := gbdt.NewDataset(gbdt.NewCuts(sample, t.Params.Bins), rows)
	const shardRows = 1000 * rowsPerStay
	must.Do(parallel.For(ctx, (rows+shardRows-1)/shardRows, func(shard int) error {
		for from := shard * shardRows; from < min(rows, (shard+1)*shardRows); from += rowsPerStay {
			binned.Put(from, t.columns, from, min(rows, from+rowsPerStay))
		}
		return nil
	}))
	return binned
}

func margins(forest *gbdt.Forest, columns [][]float32) []float64 {
	out := make([]float64, len(columns[0]))
	forest.Margins(columns, out)
	return out
}

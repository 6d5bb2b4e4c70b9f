package main

import (
	"math"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// problem is the rows that both sides learn from, and other patients' rows that judge them.
type problem struct {
	recipe
	train, test        []int
	labels, testLabels []bool
	weights            []float32
	folds              []uint8 // the forest that leaves each row out
}

const noForest = math.MaxUint8

// heldOut is the fifth of patients that a study with the same seed judges.
func heldOut(stay *icu.Stay, seed uint64) bool { return stay.Fold(seed, "validation", 5) == 0 }

// newProblem thins the negative rows and, with several forests, gives each a fold to leave out.
func newProblem(r recipe, stays []icu.Stay, seed uint64) *problem {
	p := &problem{recipe: r}
	p.Params.EarlyStop = 0 // both sides grow every tree
	for i := range stays {
		stay := &stays[i]
		fold, phase := uint8(noForest), seeded.Unit(seeded.Hash(seed, "thinning", stay.ID))
		if r.Forests > 1 {
			fold = uint8(stay.Fold(seed, "forest", max(r.Forests, 5)))
		}
		judged := heldOut(stay, seed)
		for t := range stay.Rows {
			label, share := stay.Label(t), r.NegativeShare
			if label {
				share = 1
			}
			if judged {
				p.test, p.testLabels = append(p.test, stay.Start+t), append(p.testLabels, label)
			} else if int(phase+float64(t+1)*share) > int(phase+float64(t)*share) {
				p.train, p.labels = append(p.train, stay.Start+t), append(p.labels, label)
				p.weights, p.folds = append(p.weights, float32(1/share)), append(p.folds, fold)
			}
		}
	}
	return p
}

// balanced gives the positive rows as much weight in all as the negative ones have.
func (p *problem) balanced() *problem {
	totals := map[bool]float64{}
	for row, label := range p.labels {
		totals[label] += float64(p.weights[row])
	}
	for row, label := range p.labels {
		p.weights[row] *= float32(totals[false] / totals[label])
	}
	return p
}

func (p *problem) write(f folder, features feature.Matrix) {
	f.writeJSON("recipe.json", p.recipe)
	f.writeMatrix("train", pick(features, p.train))
	f.writeMatrix("test", pick(features, p.test))
	writeArray(f, "labels.bool", p.labels)
	writeArray(f, "test-labels.bool", p.testLabels)
	writeArray(f, "weights.f32", p.weights)
	writeArray(f, "folds.u8", p.folds)
}

func pick(features feature.Matrix, rows []int) feature.Matrix {
	picked := feature.Matrix{Names: features.Names}
	for _, column := range features.Columns {
		values := make([]float32, len(rows))
		for i, row := range rows {
			values[i] = column[row]
		}
		picked.Columns = append(picked.Columns, values)
	}
	return picked
}

// fillGaps replaces each column's unknown values with the median of a sample of the given rows.
func fillGaps(features feature.Matrix, rows []int) {
	const every = 20
	for _, column := range features.Columns {
		var known []float64
		for i := 0; i < len(rows); i += every {
			if value := float64(column[rows[i]]); !math.IsNaN(value) {
				known = append(known, value)
			}
		}
		median := float32(eval.Quantile(known, 0.5))
		for t, value := range column {
			if math.IsNaN(float64(value)) {
				column[t] = median
			}
		}
	}
}

package describe

import (
	"cmp"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
)

const (
	binnedFeatures = 20
	effectBins     = 16
)

// SummariseEffects bins a sample of explained rows, so that no single row's value shows. Values and
// contributions go by feature, then row; patients names each row's patient. Sums follow the rows' order.
func SummariseEffects(features, labels []string, values, contributions [][]float64, patients []string, unit string) Effects {
	effects := Effects{Unit: unit, Rows: len(patients)}
	rows := make([]int, len(patients))
	for row := range rows {
		rows[row] = row
	}
	if !enough(rows, patients) {
		return effects
	}
	importance, order := make([]float64, len(features)), make([]int, len(features))
	for f := range features {
		for _, contribution := range contributions[f] {
			importance[f] += math.Abs(contribution)
		}
		order[f] = f
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(importance[b], importance[a]) })
	for rank, f := range order {
		effect := Effect{Feature: features[f], Label: labels[f], Importance: eval.Round(importance[f] / float64(len(rows)))}
		if rank < binnedFeatures {
			effect.bin(slices.Clone(rows), values[f], contributions[f], patients)
		}
		effects.Features = append(effects.Features, effect)
	}
	return effects
}

func enough(rows []int, patients []string) bool {
	var c eval.Crowd
	for i := 0; i < len(rows) && !c.Enough(); i++ {
		c.Add("", patients[rows[i]])
	}
	return c.Enough()
}

// bin cuts the rows into bins of about equal size, never between equal values.
func (e *Effect) bin(rows []int, values, contributions []float64, patients []string) {
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) })
	missing := 0
	for missing < len(rows) && math.IsNaN(values[rows[missing]]) {
		missing++
	}
	if enough(rows[:missing], patients) {
		e.Unmeasured = new(summarise(rows[:missing], values, contributions))
	}
	rows = rows[missing:]
	edges, size := []int{0}, len(rows)/effectBins
	for at := 1; at < len(rows); at++ {
		value := values[rows[at]]
		common := at+size < len(rows) && values[rows[at+size]] == value // such a value gets a bin to itself
		if value != values[rows[at-1]] && (at-edges[len(edges)-1] >= size || common) {
			edges = append(edges, at)
		}
	}
	edges = eval.JoinSmall(append(edges, len(rows)), func(from, to int) bool { return enough(rows[from:to], patients) })
	for k := 1; k < len(edges); k++ {
		e.Bins = append(e.Bins, summarise(rows[edges[k-1]:edges[k]], values, contributions))
	}
}

func summarise(rows []int, values, contributions []float64) EffectBin {
	var value, effect float64
	own := make([]float64, len(rows))
	for i, row := range rows {
		own[i] = contributions[row]
		value, effect = value+values[row], effect+own[i]
	}
	n := float64(len(rows))
	return EffectBin{
		Rows: len(rows), Value: eval.Round(value / n), Effect: eval.Round(effect / n),
		P25: eval.Round(eval.Quantile(own, 0.25)), P75: eval.Round(eval.Quantile(own, 0.75)),
	}
}

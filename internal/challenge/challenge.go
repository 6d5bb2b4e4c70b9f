// Package challenge scores prediction files as the PhysioNet/CinC Challenge 2019 does.
package challenge

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
)

const (
	labelColumn       = "SepsisLabel"
	probabilityColumn = "PredictedProbability"
	predictionColumn  = "PredictedLabel"
	filesPerStep      = 500
)

// Result is the official scorer's five figures.
type Result struct {
	AUROC, AUPRC, Accuracy, FMeasure, Utility float64
	// Note says why the official scorer would give other areas, if it would.
	Note string
}

// String is the official output, which ends without a line break.
func (r Result) String() string {
	var figures []string
	for _, figure := range []float64{r.AUROC, r.AUPRC, r.Accuracy, r.FMeasure, r.Utility} {
		figures = append(figures, pythonFloat(figure))
	}
	return "AUROC|AUPRC|Accuracy|F-measure|Utility\n" + strings.Join(figures, "|")
}

// pythonFloat spells a number as Python's repr does.
func pythonFloat(number float64) string {
	switch size := math.Abs(number); {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(number, 'f', -1, 64)), "+")
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(number, 'e', -1, 64)
	case number == math.Trunc(number):
		return strconv.FormatFloat(number, 'f', 1, 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// Predictions is one stay's prediction file. A row without a score gets 0 and does not alarm.
func Predictions(scores []float64, threshold float64) []byte {
	file := []byte(probabilityColumn + "|" + predictionColumn + "\n")
	for _, score := range scores {
		label := "|0\n"
		if score >= threshold {
			label = "|1\n"
		}
		if math.IsNaN(score) {
			score = 0
		}
		file = append(strconv.AppendFloat(file, score, 'g', -1, 64), label...)
	}
	return file
}

// tally is what the figures need from some stays.
type tally struct {
	probabilities [2][]float64 // by label
	rows          [2][2]int    // by label, then prediction
	gain, best    int
}

func (t *tally) addStay(labels, probabilities, predictions []float64) {
	stay := icu.Stay{Rows: len(labels)}
	if first := slices.Index(labels, 1); first >= 0 {
		stay.Septic, stay.Onset = true, first+icu.LabelLead
	}
	t.best += alert.BestGain(&stay)
	for row := range labels {
		label, prediction := int(labels[row]), int(predictions[row])
		t.probabilities[label] = append(t.probabilities[label], probabilities[row])
		t.rows[label][prediction]++
		t.gain += prediction * alert.Gain(&stay, row)
	}
}

func (t *tally) add(other *tally) {
	t.gain, t.best = t.gain+other.gain, t.best+other.best
	for label, rows := range other.rows {
		t.probabilities[label] = append(t.probabilities[label], other.probabilities[label]...)
		t.rows[label][0] += rows[0]
		t.rows[label][1] += rows[1]
	}
}

// Score judges a folder of prediction files by a folder of labelled files with the same names.
func Score(ctx context.Context, labelsDir, predictionsDir string) (Result, error) {
	names, err := pairFiles(labelsDir, predictionsDir)
	if err != nil {
		return Result{}, err
	}
	steps := slices.Collect(slices.Chunk(names, filesPerStep))
	tallies := make([]tally, len(steps))
	err = parallel.For(ctx, len(steps), func(i int) error { return tallies[i].read(ctx, labelsDir, predictionsDir, steps[i]) })
	if err != nil {
		return Result{}, err
	}
	var total tally
	for i := range tallies {
		total.add(&tallies[i])
	}
	return total.result(), nil
}

func (t *tally) result() Result {
	hits, errors := t.rows[1][1], t.rows[0][1]+t.rows[1][0]
	r := Result{
		Accuracy: float64(hits+t.rows[0][0]) / float64(hits+t.rows[0][0]+errors),
		FMeasure: 1,
		Utility:  float64(t.gain) / float64(t.best),
	}
	if hits+errors > 0 {
		r.FMeasure = float64(2*hits) / float64(2*hits+errors)
	}
	negatives, positives := t.probabilities[0], t.probabilities[1]
	slices.Sort(negatives)
	slices.Sort(positives)
	r.AUROC, r.AUPRC = areas(negatives, positives)
	// The official sweep starts after the rows at 1 and stops before those at 0.
	if n := len(positives); n > 0 && (positives[n-1] >= 1 || positives[0] == 0 && (len(negatives) == 0 || negatives[0] >= 0)) {
		r.Note = "These are the true areas, and they differ from the official scorer's: it loses the area of positive rows whose probability is exactly 0, or 1 or more."
	}
	return r
}

// areas walks sorted scores from the top. The rows are loose here, not stays: the official scorer
// lets a label turn off again, and gives 0 without positive rows and 1 without negative ones.
func areas(negatives, positives []float64) (auroc, auprc float64) {
	below, recall := len(negatives), 0.0
	specificity := func() float64 {
		if len(negatives) == 0 {
			return 1
		}
		return float64(below) / float64(len(negatives))
	}
	for missed := len(positives); missed > 0; {
		threshold := positives[missed-1]
		for below > 0 && negatives[below-1] > threshold {
			below--
		}
		before := specificity()
		below, _ = slices.BinarySearch(negatives[:below], threshold)
		missed, _ = slices.BinarySearch(positives[:missed], threshold)
		caught := float64(len(positives) - missed)
		step := caught/float64(len(positives)) - recall
		auroc += float64(0.5 * step * (specificity() + before))
		auprc += float64(step * (caught / (caught + float64(len(negatives)-below))))
		recall = caught / float64(len(positives))
	}
	return auroc, auprc
}

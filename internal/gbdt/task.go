package gbdt

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// Task is what to learn from. Its slices have one entry per row of Data, and are not changed.
type Task struct {
	Data   *Dataset
	Labels []bool
	// Weights is 1 for every row if nil. A weight of 0 leaves a row out, of early stopping too.
	Weights []float32
	// Valid marks the rows that are not trained on but judge early stopping. It may be nil.
	Valid []bool
	// BaseMargin, if set, is where each row's margin starts. The forest then has a Base of 0, and
	// the caller adds the same offset to its margins.
	BaseMargin []float32

	// Resume continues a training of the same task and settings, to the same forest.
	Resume *Checkpoint
	// OnTree, if set, is called after each tree. An error from it ends the training.
	OnTree func(done int, checkpoint func() *Checkpoint) error
}

// ErrOneLabel means that the rows to train on do not include both labels.
var ErrOneLabel = errors.New("the rows to train on do not include both labels")

// trainingRows is a task as the kernels read it: padded to whole tiles, with sets as bit masks.
type trainingRows struct {
	training    []uint64
	live        []uint64  // the training and the validation rows
	weights     []float32 // see gradientsGo
	margins     []float32
	base        float64
	hessianStep float64
}

func (t *Task) weight(row int) float32 {
	if t.Weights == nil {
		return 1
	}
	return t.Weights[row]
}

func (t *Task) validates(row int) bool { return t.Valid != nil && t.Valid[row] }

func (t *Task) checkLengths() error {
	n := t.Data.rows
	if len(t.Labels) != n || t.Weights != nil && len(t.Weights) != n ||
		t.Valid != nil && len(t.Valid) != n || t.BaseMargin != nil && len(t.BaseMargin) != n {
		return fmt.Errorf("labels, weights, validation marks and base margins must each have the dataset's %d rows", n)
	}
	return nil
}

func newTrainingRows(t *Task) (*trainingRows, error) {
	if err := t.checkLengths(); err != nil {
		return nil, err
	}
	padded := t.Data.stride
	r := &trainingRows{
		training: make([]uint64, padded/tileRows), live: make([]uint64, padded/tileRows),
		weights: make([]float32, padded), margins: make([]float32, padded),
	}
	copy(r.margins, t.BaseMargin)
	var byLabel [2]float64
	var heaviest float32
	for row, label := range t.Labels {
		weight := t.weight(row)
		if weight < 0 || !finite(weight) || !finite(r.margins[row]) {
			return nil, fmt.Errorf("row %d has weight %v and base margin %v", row, weight, r.margins[row])
		}
		if weight == 0 {
			continue
		}
		r.live[row/tileRows] |= 1 << (row % tileRows)
		if !t.validates(row) {
			r.training[row/tileRows] |= 1 << (row % tileRows)
			r.weights[row] = weight * (1 - 2*float32(bit(label)))
			byLabel[bit(label)] += float64(weight)
			heaviest = max(heaviest, weight)
		}
	}
	if byLabel[0] == 0 || byLabel[1] == 0 {
		return nil, ErrOneLabel
	}
	r.hessianStep = float64(heaviest) / (fullScale * hessianSteps)
	for row := range r.weights {
		r.weights[row] = r.weights[row] / heaviest * fullScale
	}
	if t.BaseMargin == nil {
		r.base = float64(float32(math.Log(byLabel[1] / byLabel[0])))
		for row := range r.margins {
			r.margins[row] = float32(r.base)
		}
	}
	return r, nil
}

// varies reports whether the training rows fill more than one bin of the column.
func (r *trainingRows) varies(column []uint8) bool {
	seen := -1
	for t, mask := range r.training {
		for ; mask != 0; mask &= mask - 1 {
			bin := int(column[t*tileRows+bits.TrailingZeros64(mask)])
			if seen >= 0 && bin != seen {
				return true
			}
			seen = bin
		}
	}
	return false
}

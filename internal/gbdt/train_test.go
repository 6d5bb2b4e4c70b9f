package gbdt

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"
)

// riskGap is the mean distance between the forest's risks and the true ones.
func riskGap(f *Forest, test table) (gap float64) {
	for row, margin := range test.margins(f) {
		gap += math.Abs(sigmoid(margin) - sigmoid(test.truth[row]))
	}
	return gap / float64(len(test.truth))
}

func TestTrainApproachesTheTrueRisks(t *testing.T) {
	train, test := newTable(1, 60_000, 7, -3), newTable(2, 10_000, 7, -3)
	for _, p := range []Params{depthWise, leafWise} {
		p.Trees, p.MaxDepth = 150, 3
		forest := mustTrain(t, train.task(63), p)
		if gap, start := riskGap(forest, test), riskGap(&Forest{Base: forest.Base}, test); gap > start/4 {
			t.Errorf("risks are off by %.4f on average, and by %.4f without trees", gap, start)
		}
	}
}

func TestModelIsTheSameOnAnyCoresAndKernels(t *testing.T) {
	data := newTable(3, 40_000, 11, -3)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, p := range []Params{depthWise, leafWise} {
		p.Trees = 5
		want := encode(t, mustTrain(t, data.task(255), p))
		eachKernel(t, func(t *testing.T) {
			for _, cores := range []int{1, 2, 7} {
				runtime.GOMAXPROCS(cores)
				if encode(t, mustTrain(t, data.task(255), p)) != want {
					t.Errorf("%d cores give another model", cores)
				}
			}
		})
	}
}

// withValidation keeps every fifth stay for early stopping.
func withValidation(task Task) Task {
	for row := range task.Labels {
		task.Valid = append(task.Valid, row/stayRows%5 == 0)
	}
	return task
}

func TestResumingGivesTheSameModel(t *testing.T) {
	task := withValidation(newTable(4, 8000, 6, -2).task(63))
	for _, p := range []Params{depthWise, leafWise} {
		p.Trees, p.EarlyStop = 60, 4
		var saved []func() *Checkpoint
		first := task
		first.OnTree = func(_ int, checkpoint func() *Checkpoint) error {
			saved = append(saved, checkpoint)
			return nil
		}
		want := encode(t, mustTrain(t, first, p))
		for done, checkpoint := range saved {
			resumed := task
			if err := json.Unmarshal([]byte(encode(t, checkpoint())), &resumed.Resume); err != nil {
				t.Fatal(err)
			}
			if len(resumed.Resume.Forest.Trees) != done+1 || encode(t, mustTrain(t, resumed, p)) != want {
				t.Fatalf("resuming after %d trees gives another model", done+1)
			}
		}
		other := withValidation(newTable(5, 8000, 6, -2).task(63))
		for _, other.Resume = range []*Checkpoint{saved[0](), {}} {
			if _, err := Train(t.Context(), other, p); !errors.Is(err, ErrCheckpoint) {
				t.Errorf("a foreign checkpoint gives %v", err)
			}
		}
	}
}

func naiveAUROC(margins []float64, task Task) float64 {
	var wins, pairs float64
	for i, positive := range margins {
		for j := 0; task.Valid[i] && task.Labels[i] && j < len(margins); j++ {
			if task.Valid[j] && !task.Labels[j] {
				wins, pairs = wins+float64(bit(positive > margins[j])+bit(positive >= margins[j]))/2, pairs+1
			}
		}
	}
	return wins / pairs
}

func TestEarlyStoppingKeepsTheBestTrees(t *testing.T) {
	data := newTable(6, 6000, 6, -2)
	task, p := withValidation(data.task(63)), Params{Trees: 100, MaxDepth: 5, Rate: 0.3, EarlyStop: 5}
	var last *Checkpoint
	var aurocs []float64
	task.OnTree = func(_ int, checkpoint func() *Checkpoint) error {
		last = checkpoint()
		aurocs = append(aurocs, naiveAUROC(data.margins(last.Forest), task))
		return nil
	}
	kept := len(mustTrain(t, task, p).Trees)
	if best := slices.Max(aurocs); kept != slices.Index(aurocs, best)+1 || len(aurocs) != kept+5 || last.BestAUROC != best {
		t.Errorf("kept %d trees at AUROC %v, of %v", kept, last.BestAUROC, aurocs)
	}
	task.OnTree, task.Valid = nil, make([]bool, 6000)
	task.Valid[slices.Index(task.Labels, false)] = true
	if n := len(mustTrain(t, task, p).Trees); n != 100 {
		t.Errorf("validation rows of one label stopped the training at %d trees", n)
	}
}

func TestRowsLeftOutDoNotShapeTheModel(t *testing.T) {
	data := newTable(7, 10_000, 6, -2)
	task := withValidation(data.task(63))
	task.Weights = slices.Repeat([]float32{1, 0, 2, 1}, 2500)
	before := slices.Clone(task.Data.bins)
	want := encode(t, mustTrain(t, task, leafWise))
	if !slices.Equal(before, task.Data.bins) {
		t.Error("training changed the dataset")
	}
	other := newTable(8, 10_000, 6, 0)
	for row := range task.Labels {
		if task.Valid[row] || task.Weights[row] == 0 {
			task.Labels[row] = other.labels[row]
			task.Weights[row] *= 50
			task.Data.Put(row, other.columns, row, row+1)
		}
	}
	if encode(t, mustTrain(t, task, leafWise)) != want {
		t.Error("rows that are not trained on changed the model")
	}
}

func TestBaseMarginLeavesLittleToLearn(t *testing.T) {
	data := newTable(9, 50_000, 4, -2)
	task := data.task(16)
	for _, margin := range data.truth {
		task.BaseMargin = append(task.BaseMargin, float32(margin-1))
	}
	forest := mustTrain(t, task, Params{Trees: 10, MaxDepth: 1, MinLeafRows: 10_000, Rate: 0.5})
	if margins := data.margins(forest); forest.Base != 0 || slices.Min(margins) < 0.85 || slices.Max(margins) > 1.15 {
		t.Errorf("margins run from %v to %v, want about 1", slices.Min(margins), slices.Max(margins))
	}
}

func TestTrainCopesWithDegenerateData(t *testing.T) {
	constant := table{columns: [][]float32{{1, 1, 1, 1}, {nan, nan, nan, nan}}, labels: []bool{true, false, false, false}}
	if forest := mustTrain(t, constant.task(8), depthWise); len(forest.Trees) != 0 || !near(forest.Base, -math.Log(3), 1e-6) {
		t.Errorf("constant columns give %v", encode(t, forest))
	}
	separable := table{columns: [][]float32{{1, 2}}, labels: []bool{false, true}}
	margins := separable.margins(mustTrain(t, separable.task(8), Params{Trees: 500, MaxDepth: 3, Rate: 1, RowShare: 0.7}))
	if margins[0] > -5 || margins[1] < 5 {
		t.Errorf("separable rows get margins %v", margins)
	}
}

func TestTrainRefusesAndStops(t *testing.T) {
	good := newTable(1, 100, 4, 0).task(8)
	for name, change := range map[string]func(*Task, *Params){
		"no limit on size": func(_ *Task, p *Params) { p.MaxDepth = 0 },
		"negative count":   func(_ *Task, p *Params) { p.Trees = -1 },
		"no rate":          func(_ *Task, p *Params) { p.Rate = 0 },
		"NaN penalty":      func(_ *Task, p *Params) { p.L2 = math.NaN() },
		"share above 1":    func(_ *Task, p *Params) { p.RowShare = 1.5 },
		"few constraints":  func(_ *Task, p *Params) { p.Monotone = []int8{1} },
		"few labels":       func(task *Task, _ *Params) { task.Labels = task.Labels[1:] },
		"one label":        func(task *Task, _ *Params) { task.Labels = make([]bool, 100) },
		"NaN weight":       func(task *Task, _ *Params) { task.Weights = slices.Repeat([]float32{1, nan}, 50) },
		"failing callback": func(task *Task, _ *Params) {
			task.OnTree = func(int, func() *Checkpoint) error { return errors.New("stop") }
		},
	} {
		task, p := good, depthWise
		change(&task, &p)
		if _, err := Train(t.Context(), task, p); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ctx, good, depthWise); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled training gives %v", err)
	}
}

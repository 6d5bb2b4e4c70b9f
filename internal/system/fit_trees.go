package system

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

const (
	// cutRowsPerBin places a bin's edge to within about a tenth of the bin.
	cutRowsPerBin = 200
	// probeRowsPerClass bounds the rows whose features are kept as floats, to judge a forest on.
	probeRowsPerClass = 40000
	// minFolds has a forest hold out at most a tenth of the patients.
	minFolds = 10
	// mixedLeaves is how much larger the trees of every second forest are, with mix_forests.
	mixedLeaves = 3
)

// grove is the binned rows that forests are grown on, and a sample of rows to judge them on.
type grove struct {
	*recipe
	data         *TrainingSet
	training     target
	drawn        int // the forest that chosen and jitter are drawn for
	chosen       *rows
	jitter       jitter
	cuts         gbdt.Cuts
	binned       *gbdt.Dataset
	probe        *rows
	probeColumns [][]float32
}

func (r *recipe) fitTrees(ctx context.Context, data *TrainingSet) (*Trees, error) {
	g := &grove{recipe: r, data: data}
	probe := r.usable().only(func(stay *icu.Stay, _ int) bool { return r.calibrate && g.foldOf(stay) < r.settings.Forests })
	if err := g.read(ctx, r.weigh(data.Stays, r.usable()), probe); err != nil {
		return nil, err
	}
	forests, err := g.growAll(ctx)
	if err != nil {
		return nil, err
	}
	scale, shift := 1.0, r.shift
	if r.calibrate {
		if scale, shift, err = g.calibration(ctx, forests); err != nil {
			return nil, err
		}
	}
	return &Trees{Features: r.stored.Names(), Forest: gbdt.Average(forests...).Affine(scale, shift), Calibrated: r.calibrate}, nil
}

// foldOf gives the number of the forest that holds the stay's patient out, if there are that many.
func (g *grove) foldOf(stay *icu.Stay) int {
	return stay.Fold(g.seed, "forest", max(g.settings.Forests, minFolds))
}

// read makes two passes: one for the samples, and one that bins the rows as they stream by.
func (g *grove) read(ctx context.Context, training, probe target) error {
	stays, names := g.data.Stays, g.stored.Names()
	g.training = training
	if err := g.redraw(0); err != nil {
		return err
	}
	negatives, positives := probe.counts(stays)
	g.probe = chooseRows(stays, probe.thinned(probeRowsPerClass/negatives, probeRowsPerClass/positives, g.seed))
	g.probeColumns = g.probe.newColumns(len(names))
	sample := g.chosen.sample(cutRowsPerBin*g.settings.Bins, g.seed)
	sampleColumns := sample.newColumns(len(names))
	if err := g.data.eachShard(ctx, names, sample.collector(sampleColumns), g.probe.collector(g.probeColumns)); err != nil {
		return err
	}
	g.jitter.deviations, g.cuts = g.deviations(sampleColumns), gbdt.NewCuts(sampleColumns, g.settings.Bins)
	return g.binAll(ctx)
}

// redraw gives a forest negative rows and noise of its own, so that the average evens those out too.
func (g *grove) redraw(number int) error {
	thinning, noise := g.seed, seeded.Hash(g.seed, "jitter")
	if number > 0 {
		thinning = seeded.Next(seeded.Hash(g.seed, "redraw"), uint64(number))
		noise = thinning
	}
	g.drawn, g.jitter.seed = number, noise
	g.chosen = chooseRows(g.data.Stays, g.training.thinned(g.settings.NegativeShare, 1, thinning))
	return g.chosen.checkClasses(g.name)
}

func (g *grove) binAll(ctx context.Context) error {
	g.binned = gbdt.NewDataset(g.cuts, g.chosen.count())
	return g.data.eachShard(ctx, g.stored.Names(), g.bin)
}

func (g *grove) bin(stays []icu.Stay, index []int, shard [][]float32) {
	var gathered [][]float32
	for k, i := range index {
		at, count := g.chosen.starts[i], g.chosen.starts[i+1]-g.chosen.starts[i]
		if count == stays[k].Rows && g.settings.Jitter == 0 {
			g.binned.Put(at, shard, stays[k].Start, stays[k].Start+count)
			continue
		}
		if gathered == nil || len(gathered[0]) < count {
			gathered = newColumns(len(shard), 2*count)
		}
		g.chosen.gather(gathered, 0, i, shard, stays[k].Start)
		g.jitter.shake(gathered, at, count)
		g.binned.Put(at, gathered, 0, count)
	}
}

// checkpoint is the forests that are grown and the one that is growing.
type checkpoint struct {
	Grown   []*gbdt.Forest   `json:"grown"`
	Growing *gbdt.Checkpoint `json:"growing"`
}

// resumed reads a checkpoint. A damaged one only costs the time that it would have saved.
func (g *grove) resumed() checkpoint {
	var saved checkpoint
	broken := func(f *gbdt.Forest) bool { return f == nil || f.Validate(len(g.stored.Names())) != nil }
	if json.Unmarshal(g.data.Resume, &saved) != nil || len(saved.Grown) >= g.settings.Forests || slices.ContainsFunc(saved.Grown, broken) {
		return checkpoint{}
	}
	return saved
}

func (g *grove) growAll(ctx context.Context) ([]*gbdt.Forest, error) {
	state := g.resumed()
	for len(state.Grown) < g.settings.Forests {
		forest, err := g.grow(ctx, state)
		if errors.Is(err, gbdt.ErrCheckpoint) && state.Growing != nil {
			state = checkpoint{}
			continue
		}
		if err != nil {
			return nil, err
		}
		state = checkpoint{Grown: append(state.Grown, forest)}
	}
	return state.Grown, nil
}

// grow grows the next forest.
func (g *grove) grow(ctx context.Context, state checkpoint) (*gbdt.Forest, error) {
	s, number := &g.settings, len(state.Grown)
	directions, err := s.directions(g.stored.Names())
	if err != nil {
		return nil, err
	}
	if s.MixForests && number != g.drawn {
		if err := g.redraw(number); err != nil {
			return nil, err
		}
		if err := g.binAll(ctx); err != nil {
			return nil, err
		}
	}
	task := gbdt.Task{
		Data: g.binned, Labels: g.chosen.labels, Weights: g.chosen.weights, Resume: state.Growing,
		OnTree: func(done int, growing func() *gbdt.Checkpoint) error {
			return g.data.report(number*s.Trees+done, s.Forests*s.Trees, func() []byte {
				text, _ := json.Marshal(checkpoint{Grown: state.Grown, Growing: growing()}) // nil is no checkpoint
				return text
			})
		},
	}
	g.holdOut(&task, number)
	params := gbdt.Params{
		Trees: s.Trees, MaxDepth: s.Depth, MaxLeaves: s.Leaves, MinLeafRows: s.MinLeafRows, Bins: s.Bins,
		Rate: s.Rate, L2: s.L2, MinChildHessian: s.MinChildHessian, ColumnShare: s.ColumnShare, RowShare: s.RowShare,
		RandomThresholds: s.RandomThresholds, Monotone: directions, Seed: seeded.Next(seeded.Hash(g.seed, "trees"), uint64(number)),
	}
	if s.MixForests && number%2 == 1 {
		params.RandomThresholds, params.MaxLeaves = !s.RandomThresholds, mixedLeaves*s.Leaves
	}
	if task.Valid != nil {
		params.EarlyStop = s.EarlyStop
	}
	return gbdt.Train(ctx, task, params)
}

// holdOut keeps a forest's fold from its training, where early stopping or calibration needs
// that and the rest still has both labels.
func (g *grove) holdOut(task *gbdt.Task, number int) {
	if g.settings.EarlyStop == 0 && !g.calibrate {
		return
	}
	held, weights := make([]bool, g.chosen.count()), slices.Clone(task.Weights)
	for i := range g.data.Stays {
		if g.foldOf(&g.data.Stays[i]) == number {
			for row := g.chosen.starts[i]; row < g.chosen.starts[i+1]; row++ {
				held[row], weights[row] = true, 0
			}
		}
	}
	var negative, positive bool
	for row, label := range task.Labels {
		negative, positive = negative || !held[row] && !label, positive || !held[row] && label
	}
	switch {
	case !negative || !positive:
	case g.settings.EarlyStop > 0:
		task.Valid = held
	default:
		task.Weights = weights
	}
}

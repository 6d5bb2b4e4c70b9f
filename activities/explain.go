package activities

import (
	"context"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

const explainedRows = 10000

// effectSets hold what drives each learned system on a panel, by the system's name.
var effectSets = artifact.Of[map[string]*describe.Effects]{Kind: "effects.json"}

type explainer struct{ *view }

// explain summarises the contributions of all learned systems on a sample of panel Index's rows.
// Key is the summary, or empty if there is none.
func (e explainer) explain(ctx context.Context, task Task) (Done, error) {
	p := &e.design.Panels[task.Index]
	var explained []model
	identity := []any{p.Set.Digest, e.science().Seed}
	for i := range e.science().Systems {
		m, err := e.model(ctx, e.design.Candidates[i].Model)
		if err != nil {
			return Done{}, err
		}
		if card := m.Card(); card.Learned && card.Explains {
			explained, identity = append(explained, m), append(identity, m.id)
		}
	}
	if len(explained) == 0 || p.IsDrop || p.Name == study.PooledSite {
		return Done{}, nil
	}
	key := effectSets.Name(identity...)
	done, err := counted(effectSets.Ensure(ctx, e.store, key, func() (*map[string]*describe.Effects, error) {
		effects, err := e.effects(ctx, p.Set, explained)
		return &effects, err
	}))
	done.Key = key
	return done, err
}

func (e explainer) effects(ctx context.Context, set staySet, explained []model) (map[string]*describe.Effects, error) {
	g, err := e.gather(ctx, set)
	if err != nil {
		return nil, err
	}
	// The sample keeps the order of the stays, so that sums over it do not depend on the shards.
	sampled := eval.SampleRows(g.stays, explainedRows, e.science().Seed)
	var patients []string
	first := make([]int, len(sampled))
	for i, rows := range sampled {
		first[i] = len(patients)
		for range rows {
			patients = append(patients, g.stays[i].Patient)
		}
	}
	wholes := make([]wholeExplanation, len(explained))
	err = parallel.For(ctx, len(g.shards), func(i int) error {
		share := &g.shards[i]
		var (
			stays        []icu.Stay
			rows, places []int
			packed       int
		)
		for k, stay := range share.stays(g.stays) {
			member := share.members[k]
			for n, t := range sampled[member] {
				rows, places = append(rows, packed+t), append(places, first[member]+n)
			}
			if len(sampled[member]) > 0 {
				// No score reads a later row, so those need no features.
				stay.Rows = slices.Max(sampled[member]) + 1
				stays, packed = append(stays, stay), packed+stay.Rows
			}
		}
		if len(stays) == 0 {
			return nil
		}
		cohort, err := e.take(ctx, share.shard, stays)
		for m := 0; m < len(explained) && err == nil; m++ {
			wholes[m].place(explained[m].Explain(cohort, rows), places, len(patients))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	effects := map[string]*describe.Effects{}
	for i, m := range explained {
		whole := &wholes[i].Explanation
		effects[m.Name] = new(describe.SummariseEffects(whole.Features, whole.Labels, whole.Values, whole.Contributions, patients, whole.Unit))
	}
	return effects, nil
}

// wholeExplanation is put together from the shards' parts.
type wholeExplanation struct {
	system.Explanation
	once sync.Once
}

func (w *wholeExplanation) place(part *system.Explanation, places []int, rows int) {
	w.once.Do(func() {
		w.Features, w.Labels, w.Unit = part.Features, part.Labels, part.Unit
		for range part.Features {
			w.Values, w.Contributions = append(w.Values, make([]float64, rows)), append(w.Contributions, make([]float64, rows))
		}
	})
	for f := range part.Features {
		for i, place := range places {
			w.Values[f][place], w.Contributions[f][place] = part.Values[f][i], part.Contributions[f][i]
		}
	}
}

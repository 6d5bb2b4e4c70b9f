package activities

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/study"
)

var scoreTables = artifact.Kind("scores.parquet")

// scoring is the models that score one site's stays: one for all, or one for each fold.
type scoring struct {
	models []model
	id     string
}

// purpose says whether scores are to judge a candidate, or to set its thresholds.
type purpose bool

const (
	forJudging    purpose = true
	forThresholds purpose = false
)

func (v *view) scoring(ctx context.Context, c *candidate, site int, use purpose) (scoring, error) {
	name, keys := v.design.Sites[site].Name, []artifact.Key{c.Model}
	if use == forJudging && v.design.Sites[site].Trains && len(c.Folds) > 0 {
		keys = c.Folds
		if v.science().Validation == study.LeaveOneSiteOut {
			keys = []artifact.Key{c.Folds[slices.Index(v.science().Train, name)]}
		}
	}
	var s scoring
	identity := []any{name, v.science().Seed}
	for _, key := range keys {
		m, err := v.model(ctx, key)
		if err != nil {
			return s, err
		}
		s.models, identity = append(s.models, m), append(identity, m.id)
	}
	s.id = artifact.Digest(identity...)
	return s, nil
}

func (s scoring) score(cohort *icu.Cohort, seed uint64) []float64 {
	if len(s.models) == 1 {
		return s.models[0].Score(cohort)
	}
	scores := make([]float64, cohort.Rows())
	for fold, m := range s.models {
		stays := slices.DeleteFunc(slices.Clone(cohort.Stays), func(stay icu.Stay) bool { return foldOf(&stay, seed) != fold })
		part := cohort.Take(stays)
		partScores := m.Score(part)
		for i := range stays {
			copy(icu.Of(&stays[i], scores), icu.Of(&part.Stays[i], partScores))
		}
	}
	return scores
}

type scorer struct{ *view }

// score applies every candidate to shard Index of site Subject.
func (s scorer) score(ctx context.Context, task Task) (Done, error) {
	var scorings []scoring
	for i := range s.design.Candidates {
		c := &s.design.Candidates[i]
		uses := []purpose{forJudging}
		if len(c.Folds) > 0 && c.Reference.Stays > 0 && s.design.Sites[task.Subject].Trains {
			uses = append(uses, forThresholds)
		}
		for _, use := range uses {
			how, err := s.scoring(ctx, c, task.Subject, use)
			if err != nil {
				return Done{}, err
			}
			scorings = append(scorings, how)
		}
	}
	site := &s.design.Sites[task.Subject]
	shard := site.Shards[task.Index]
	load, release := s.openShard(ctx, task.Subject, shard)
	defer release()
	var computed, finished atomic.Int64
	// Several at once, so that a distant store's delays overlap.
	err := parallel.Limit(ctx, len(scorings), requestsAtOnce, func(i int) error {
		made, err := s.store.Ensure(ctx, scoreTables.Name(shard, scorings[i].id), func() ([]byte, error) {
			cohort, err := load()
			if err != nil {
				return nil, err
			}
			if err := scorings[i].models[0].Accepts(cohort); err != nil {
				return nil, fmt.Errorf("site %s: %w", site.Name, err)
			}
			table := artifact.Columns[float64]{Names: []string{"score"}, Values: [][]float64{scorings[i].score(cohort, s.science().Seed)}}
			return table.Encode()
		})
		if made {
			computed.Add(1)
		}
		reportProgress(ctx, Heartbeat{Done: int(finished.Add(1)), Total: len(scorings)})
		return err
	})
	return counted(computed.Load() > 0, err)
}

// scoreSet is a candidate's scores on some stays, not yet loaded.
type scoreSet struct {
	set      staySet
	scorings []string // ids, by site
	id       string   // a digest of the stays and their scores, whatever the shards
}

func (v *view) scoreSet(ctx context.Context, c *candidate, set staySet, use purpose) (scoreSet, error) {
	s := scoreSet{set: set, scorings: make([]string, len(v.design.Sites))}
	identity := []any{set.Digest}
	for _, site := range v.design.sitesByName() {
		if len(set.Members[site]) > 0 {
			how, err := v.scoring(ctx, c, site, use)
			if err != nil {
				return s, err
			}
			s.scorings[site], identity = how.id, append(identity, how.id)
		}
	}
	s.id = artifact.Digest(identity...)
	return s, nil
}

const evaluationBytesPerRow = 24

var scoreBuffers = sync.Pool{New: func() any { return new(artifact.Columns[float64]) }}

// withScores loads the scores, within the worker's share of memory, and evaluates them.
func withScores[T any](ctx context.Context, v *view, s scoreSet, evaluate func(eval.Scored) (T, error)) (result T, _ error) {
	release, err := v.reserve(ctx, s.set.Rows*evaluationBytesPerRow)
	if err != nil {
		return result, err
	}
	defer release()
	g, err := v.gather(ctx, s.set)
	if err != nil {
		return result, err
	}
	scores := make([]float64, s.set.Rows)
	err = parallel.Limit(ctx, len(g.shards), requestsAtOnce, func(i int) error {
		share := &g.shards[i]
		table, _ := scoreBuffers.Get().(*artifact.Columns[float64])
		defer scoreBuffers.Put(table)
		if err := table.Load(ctx, v.store, scoreTables.Name(share.shard, s.scorings[share.site])); err != nil {
			return err
		}
		for k, member := range share.members {
			copy(icu.Of(&g.stays[member], scores), table.Values[0][share.starts[k]:])
		}
		return nil
	})
	if err != nil {
		return result, err
	}
	return evaluate(eval.Scored{Stays: g.stays, Scores: scores})
}

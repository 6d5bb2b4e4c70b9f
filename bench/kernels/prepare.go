package main

import (
	"context"
	"slices"
	"strconv"

	"github.com/forewarn/forewarn/bench/must"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/gbdt/xgboost"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/studyfile"
)

const explainedRows = 10000

// plan is the settings that the peers' own parser and script need in order to do the study's work.
type plan struct {
	Ranges            [][2]any // each variable's name and possible range, in the files' order
	Trees             gbdt.Params
	Percentiles       []float64
	HeldOut, Stopping []bool // by stay
}

func prepare(ctx context.Context, work folder) {
	s := must.Get(studyfile.Load(work.path("blog.yaml")))
	cohort := readSite(ctx, s)
	work.writeJSON("stays.json", cohort.Stays)

	history := newProblem(recipeOf(ctx, "history-trees", &s.Science, cohort), cohort.Stays, s.Seed)
	history.write(work.sub("history-trees"), featuresOf("history-trees", &s.Science, cohort))

	blogRecipe, rolling := recipeOf(ctx, "rolling-trees", &s.Science, cohort), featuresOf("rolling-trees", &s.Science, cohort)
	blog := newProblem(blogRecipe, cohort.Stays, s.Seed).balanced()
	blog.write(work.sub("blog-trees"), rolling)
	thresholds := prepareForest(ctx, work, cohort.Stays, rolling)
	work.writeJSON("plan.json", newPlan(cohort.Stays, s.Seed, blogRecipe.Params, thresholds))

	fillGaps(rolling, blog.train)
	blog.write(work.sub("logistic"), rolling)
}

func readSite(ctx context.Context, s *study.Study) *icu.Cohort {
	site := &s.Sites[0]
	storage, request := sitedata.NewStorage(site.Access, nil), must.Get(sitedata.Request(s, site, nil))
	source := must.Get(ingest.Survey(ctx, storage, request))
	cohort, _, err := ingest.ParseFiles(ctx, storage, request, source.Files[site.Data])
	must.Do(err)
	cohort.Exclude(s.MinOnset)
	for i := range cohort.Stays {
		cohort.Stays[i].Site = site.Name
	}
	return cohort
}

// prepareForest writes the one forest that both sides apply and explain, and its scores to sweep.
func prepareForest(ctx context.Context, work folder, stays []icu.Stay, rolling feature.Matrix) []eval.Threshold {
	forest := loadTraining(work.sub("blog-trees")).grow(ctx)
	work.writeJSON("forest.json", forest)
	work.write("forest.xgboost.json", must.Get(xgboost.Export(forest, rolling.Names)))
	work.writeMatrix("rolling", rolling)

	var sample []int
	for i, hours := range eval.SampleRows(stays, explainedRows, 1) {
		for _, t := range hours {
			sample = append(sample, stays[i].Start+t)
		}
	}
	work.writeMatrix("sample", pick(rolling, sample))

	scores := margins(forest, rolling.Columns)
	writeArray(work, "scores.f64", scores)
	thresholds := eval.Thresholds(nil, slices.Clone(scores), nil)
	work.writeJSON("thresholds.json", thresholds)
	return thresholds
}

func newPlan(stays []icu.Stay, seed uint64, trees gbdt.Params, thresholds []eval.Threshold) plan {
	p := plan{Trees: trees}
	for _, variable := range icu.Challenge {
		p.Ranges = append(p.Ranges, [2]any{variable.Name, [2]float64{variable.Min, variable.Max}})
	}
	for _, threshold := range thresholds {
		p.Percentiles = append(p.Percentiles, must.Get(strconv.ParseFloat(threshold.Name[len("q"):], 64)))
	}
	for i := range stays {
		p.HeldOut = append(p.HeldOut, heldOut(&stays[i], seed))
		p.Stopping = append(p.Stopping, stays[i].Fold(seed, "forest", 10) == 0)
	}
	return p
}

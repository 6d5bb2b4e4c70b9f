package report_test

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// trial is a small study, run in memory through the real simulator, systems and figures.
type trial struct {
	science study.Science
	names   []string // of the sites; the first trains
	cohorts []*icu.Cohort
	models  []*system.Model // set by run
}

func newTrial(stays int, systems ...study.System) *trial {
	t := &trial{science: study.Default().Science, names: []string{"north", "south"}}
	t.science.Synthetic, t.science.Resamples, t.science.Systems = true, 100, slices.Concat(systems, system.Baselines())
	for _, hospital := range simulate.Hospitals {
		cohort := simulate.Cohort(hospital, 1, 0, stays)
		// A vendor's score: the heart rate, in the hours when the temperature was taken too.
		vendor := slices.Clone(cohort.Columns["HR"])
		for row, temperature := range cohort.Columns["Temp"] {
			if math.IsNaN(temperature) {
				vendor[row] = temperature
			}
		}
		cohort.Columns[icu.ScoreColumn("Risk")] = vendor
		t.cohorts = append(t.cohorts, cohort)
	}
	return t
}

func builtin(name string) study.System { return study.System{Name: name, Use: name} }

func vendor(name string) study.System {
	return study.System{Name: name, Column: "Risk", Thresholds: []float64{95, 110}}
}

func (t *trial) settings() eval.Settings {
	return eval.Settings{
		Policy: alert.Policy{Window: t.science.Window, Snooze: t.science.Snooze},
		Target: t.science.Target, Resamples: t.science.Resamples, Seed: t.science.Seed, Groupings: t.science.Groupings(),
	}
}

func (t *trial) run() *report.Results {
	t.science.Train = t.names[:1]
	results := &report.Results{Study: t.science}
	for i, cohort := range t.cohorts {
		site := report.Site{Name: t.names[i], Judged: report.External, Exclusions: cohort.Exclude(t.science.MinOnset), Notes: map[string]report.SystemNotes{}}
		site.Profile = describe.NewTally(cohort, t.science.AllVariables()).Profile(cohort.Stays)
		site.Findings = (&ingest.Quality{Format: "psv", Labelled: true, LabelColumn: "SepsisLabel", LabelLead: icu.LabelLead}).Public()
		results.Sites = append(results.Sites, site)
	}
	training, judged := t.cohorts[0], slices.Clone(t.cohorts)
	results.Sites[0].Trains, results.Sites[0].Judged = true, report.InSample
	if t.science.Validation == study.Holdout {
		heldOut := func(s *icu.Stay) bool { return s.Fold(1, "test", 3) == 0 }
		results.Sites[0].Judged, judged[0] = report.HeldOut, training.Filter(heldOut)
		training = training.Filter(func(s *icu.Stay) bool { return !heldOut(s) })
	}

	bySite := make([][]eval.Judged, len(judged))
	for _, spec := range t.science.Systems {
		model := t.train(spec, training, results.Sites[0].Profile.Measured())
		model.Thresholds = eval.Thresholds(model.Points(), model.Score(training), spec.Thresholds)
		t.models, results.Systems = append(t.models, model), append(results.Systems, model.Card())
		for i, cohort := range judged {
			bySite[i] = append(bySite[i], t.judge(spec, model, cohort, &results.Sites[i]))
		}
	}
	for i := range results.Sites {
		results.Sites[i].Figures = must(eval.Merge(bySite[i], t.settings()))
	}
	return results
}

func (t *trial) train(spec study.System, cohort *icu.Cohort, measured []string) *system.Model {
	each := func(_ context.Context, visit func([]icu.Stay, []int, feature.Matrix) error) error {
		index := make([]int, len(cohort.Stays))
		for i := range index {
			index[i] = i
		}
		return visit(cohort.Stays, index, system.Features(system.NeedsOf(spec).Features, &t.science, cohort))
	}
	return must(system.Train(context.Background(), spec, &t.science, system.TrainingSet{Stays: cohort.Stays, Each: each, Measured: measured}, nil))
}

func (t *trial) judge(spec study.System, model *system.Model, cohort *icu.Cohort, site *report.Site) eval.Judged {
	ctx, card := context.Background(), model.Card()
	scored := eval.Scored{Stays: cohort.Stays, Scores: model.Score(cohort)}
	swept := []*eval.Slice{must(eval.Sweep(ctx, scored, model.Thresholds, t.settings()))}
	if len(spec.Thresholds) > 0 {
		model.Frozen = &eval.Frozen{Threshold: eval.Thresholds(spec.Thresholds[:1], nil, nil)[0], Basis: eval.Named}
	} else if threshold, ok := eval.Freeze(swept, t.settings()); ok && site.Trains {
		model.Frozen = &eval.Frozen{Threshold: threshold, Basis: eval.HeldOut, Site: site.Name}
	}

	notes := report.SystemNotes{Lacking: model.Lacking(site.Profile.Measured())}
	var rows []int
	var patients []string
	for i, sampled := range eval.SampleRows(cohort.Stays, 1000, 1) {
		for _, row := range sampled {
			rows, patients = append(rows, cohort.Stays[i].Start+row), append(patients, cohort.Stays[i].Patient)
		}
	}
	if e := model.Explain(cohort, rows); e != nil {
		notes.Effects = new(describe.SummariseEffects(e.Features, e.Labels, e.Values, e.Contributions, patients, e.Unit))
	}
	site.Notes[spec.Name] = notes
	assessment := must(eval.Assess(ctx, scored, eval.Traits{Probability: card.Probability, Frozen: model.Frozen}, t.settings()))
	return eval.Judged{Name: spec.Name, Baseline: card.Baseline, Slices: swept, Assessment: assessment}
}

func (t *trial) stayPage(model *system.Model, stay int) report.StayPage {
	cohort := t.cohorts[1].Take(t.cohorts[1].Stays[stay : stay+1])
	rows, scores := make([]int, cohort.Rows()), model.Score(cohort)
	for row := range rows {
		rows[row] = row
	}
	return report.StayPage{
		Cohort: cohort, Variables: model.Variables(), Card: model.Card(), Scores: scores, Threshold: model.Frozen,
		Alerts: t.settings().Policy.Fire(scores, model.Frozen.Threshold.Value), Explanation: model.Explain(cohort, rows), Outcome: t.science.Outcome,
		Labelled: true,
	}
}

// rendered is a trial, its results and their files.
type rendered struct {
	*trial
	results *report.Results
	files   map[string][]byte
}

func (t *trial) render() *rendered {
	results := t.run()
	return &rendered{t, results, must(report.Render(context.Background(), results))}
}

// copyOfResults may be changed by a test.
func (r *rendered) copyOfResults() *report.Results {
	return must(report.ReadResults(r.files["results.json"]))
}

func (r *rendered) paths() []string { return slices.Sorted(maps.Keys(r.files)) }

// usual has two sites and eleven systems, as large as the default study.
var usual = sync.OnceValue(func() *rendered {
	systems := append(system.Defaults(true)[:7], vendor("vendor"))
	systems[6].Trees, systems[6].EarlyStop = new(10), new(0)
	return newTrial(900, systems...).render()
})

// Names that would do harm if they were taken for markup, script, a formula, a path or a format.
const (
	hostileSite   = `=cmd|</script><img src="http://127.0.0.1:9/x" onerror="document.title='taken'">../..`
	hostileSystem = `@SUM(1)</text></svg><script>document.title='taken'</script>%s{{.}}` + "\x1b[2J"
	hostileGroup  = `+1,"x"<!--<script>&amp;`
)

var hostile = sync.OnceValue(func() *rendered {
	t := newTrial(400, builtin("news2"), study.System{Name: hostileSystem, Use: "trend-logistic"}, vendor("-"+hostileSystem))
	t.names = []string{"../" + hostileSite, hostileSite}
	t.science.Name, t.science.Outcome, t.science.Subgroups = hostileSystem, hostileGroup, []string{hostileGroup}
	for _, cohort := range t.cohorts {
		for i := range cohort.Stays {
			cohort.Stays[i].Groups = append(cohort.Stays[i].Groups, []string{hostileGroup, hostileSite}[i%2])
		}
	}
	results := t.run()
	results.Absent = []string{hostileGroup}
	results.Gates = []report.Gate{{Figure: "auroc", Site: hostileSite, System: hostileSystem, AtLeast: new(0.99), Value: 0.7, Reason: hostileGroup}}
	results.Transport = []report.TransportCell{{System: hostileSystem, Train: t.names[0], Test: hostileSite}}
	site := &results.Sites[1]
	site.Findings.Unmapped, site.Findings.Unused = []ingest.UnmappedCode{{Code: hostileSite, Readings: 20}}, []string{hostileSystem}
	site.Drop = &report.Drop{Stays: site.Profile.Stays, Profile: site.Profile, Figures: site.Figures, Shift: describe.Shift(results.Sites[0].Profile, site.Profile)}
	return &rendered{t, results, must(report.Render(context.Background(), results))}
})

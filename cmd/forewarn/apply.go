package main

import (
	"cmp"
	"context"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/studyfile"
	"github.com/forewarn/forewarn/internal/system"
)

const applyHelp = "MODEL is a saved model, XGBoost's JSON, a built-in rule such as news2, or a rule or outside score of the study.\n" +
	"DATA is a site's data, or a study file that says how to read it. No stay is excluded or cut, and none needs a label."

// applyFlags are shared by the commands that apply one system to one site, without a study's judging.
type applyFlags struct {
	site      string
	threshold float64
}

func (f *applyFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.site, "site", "", "which `site` of the study file to read, if it has several")
	command.Flags().Float64Var(&f.threshold, "threshold", 0, "the `score` from which a row is high (default: the model's frozen point, or the rule's usual trigger)")
}

// application is a system and the stays that it is applied to.
type application struct {
	study   *study.Study
	site    *study.Site
	model   *system.Model
	frozen  *eval.Frozen // nil without a threshold
	request ingest.Request
}

func (f *applyFlags) resolve(command *cobra.Command, modelName, data string) (a *application, err error) {
	a = &application{}
	if a.study, err = studyfile.FromArguments([]string{data}); err != nil {
		return nil, err
	}
	at := slices.Index(a.study.SiteNames(), f.site)
	if at < 0 && (f.site != "" || len(a.study.Sites) > 1) {
		return nil, fault.Inputf("say which site to read: --site with one of %q", a.study.SiteNames())
	}
	a.site = &a.study.Sites[max(at, 0)]
	spec, err := findSystem(a.study, modelName)
	if err != nil {
		return nil, err
	}
	a.study.Systems = []study.System{spec}
	saved, err := sitedata.ReadSavedModels(command.Context(), &a.study.Science)
	if err != nil {
		return nil, err
	}
	if a.model, err = saved.Model(command.Context(), spec, &a.study.Science, nil); err != nil {
		return nil, err
	}
	if a.request, err = sitedata.Request(a.study, a.site, saved); err != nil {
		return nil, err
	}
	a.request.Unlabelled, a.request.Subgroups = true, nil

	if !studyfile.IsStudyFile(data) {
		a.study.Outcome = cmp.Or(a.model.Outcome, a.study.Outcome)
		if saved := a.model.Frozen; saved != nil {
			a.study.Snooze = cmp.Or(saved.Snooze, a.study.Snooze)
		}
	}
	named := spec.Thresholds
	if command.Flags().Changed("threshold") {
		named = []float64{f.threshold}
	} else if trigger, has := usualTriggers[spec.Use]; has && len(named) == 0 {
		named = []float64{trigger}
	}
	if a.frozen = a.model.Frozen; len(named) > 0 {
		a.frozen = &eval.Frozen{Threshold: eval.WithValues(nil, named[:1])[0], Basis: eval.Named}
	}
	return a, nil
}

// usualTriggers are the totals at which the rules' authors call for a review.
var usualTriggers = map[string]float64{"news2": 5, "sirs": 2, "qsofa": 2, "mews": 5, "always-on": 1}

func findSystem(s *study.Study, name string) (study.System, error) {
	spec := study.System{Name: name, Use: name}
	if at := slices.Index(s.SystemNames(), name); at >= 0 {
		spec = s.Systems[at]
	} else if !slices.Contains(system.Names(), name) {
		if _, err := os.Stat(name); err != nil && !isURL(name) {
			return spec, fault.Inputf("%q is neither a model file nor a system. Did you mean %q?", name, fault.Nearest(name, append(s.SystemNames(), system.Names()...)))
		}
		return studyfile.SavedModel(name)
	}
	if needs := system.NeedsOf(spec); needs.Training || needs.Stays {
		return spec, fault.Inputf("%s must be trained first. Run a study, then give the path of its models/%s.json", name, name)
	}
	return spec, nil
}

func (a *application) policy() alert.Policy {
	return alert.Policy{Window: a.study.Window, Snooze: a.study.Snooze}
}

// read passes on the site's stays, shard by shard, and then makes the checks of the whole.
func (a *application) read(ctx context.Context, each func(*icu.Cohort) error) (ingest.Quality, error) {
	measured := map[string]bool{}
	quality, err := ingest.Read(ctx, sitedata.NewStorage(a.site.Access, nil), a.request, func(cohort *icu.Cohort) error {
		for name, column := range cohort.Columns {
			measured[name] = measured[name] || slices.ContainsFunc(column, func(value float64) bool { return !math.IsNaN(value) })
		}
		if err := a.model.Accepts(cohort); err != nil {
			return err
		}
		return each(cohort)
	})
	if err != nil {
		return quality, err
	}
	maps.DeleteFunc(measured, func(_ string, isMeasured bool) bool { return !isMeasured })
	if lacking := a.model.Lacking(slices.Collect(maps.Keys(measured))); len(lacking) > 0 {
		note("%s reads %s, which this data lacks.", a.model.Name, strings.Join(lacking, ", "))
	}
	return quality, quality.Check(a.request)
}

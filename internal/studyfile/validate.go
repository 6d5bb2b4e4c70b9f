package studyfile

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

const (
	maxSites     = 200
	maxSystems   = 100
	maxResamples = 10000
	maxWindow    = 336
)

func (f source) validate(s *study.Study) error {
	for _, check := range []func(*study.Study) error{
		f.checkSettings, f.checkVariables, f.checkSites, f.checkTraining, f.checkSystems, f.checkGates,
	} {
		if err := check(s); err != nil {
			return err
		}
	}
	return nil
}

func (f source) checkSettings(s *study.Study) error {
	validations := []study.Validation{study.Holdout, study.CrossValidation, study.LeaveOneSiteOut, study.InSample}
	webhook, err := url.Parse(s.Monitor.Webhook)
	for _, setting := range []struct {
		key    string
		valid  bool
		wanted string
	}{
		{"validation", slices.Contains(validations, s.Validation), "holdout, cv, leave-one-site-out or in-sample"},
		{"outcome", strings.TrimSpace(s.Outcome) != "", "a name, such as sepsis"},
		{"min_onset", s.MinOnset >= 0, "0 or more hours"},
		{"window", s.Window >= 1 && s.Window <= maxWindow, "1 to 336 hours"},
		{"snooze", s.Snooze >= 1 && s.Snooze <= maxWindow, "1 to 336 hours"},
		{"target", s.Target > 0 && s.Target <= 1, "a fraction above 0 and at most 1, such as 0.8"},
		{"beds", s.Beds >= 1, "1 or more"},
		{"resamples", s.Resamples == 0 || s.Resamples >= 40 && s.Resamples <= maxResamples, "0 for no intervals, or 40 to 10000"},
		{"sites", len(s.Sites) >= 1 && len(s.Sites) <= maxSites, "1 to 200 sites, as in [{name: A, data: my-folder}]"},
		{"systems", len(s.Systems) <= maxSystems, "at most 100 systems"},
		{"shard_size", s.ShardSize >= 1, "1 or more stays"},
		{"thresholds_per_activity", s.ThresholdsPerActivity >= 0, "1 or more, or 0 for all"},
		{"heartbeat_timeout", s.HeartbeatTimeout >= 2*time.Second, "2s or more"},
		{"monitor drops", s.Monitor.Drops >= 1, "1 or more"},
		{"monitor settle", s.Monitor.Settle >= 0, "0s or more"},
		{"monitor marker", !strings.ContainsAny(s.Monitor.Marker, `/\`), "a file name without a folder"},
		{"monitor webhook", s.Monitor.Webhook == "" || err == nil && webhook.Host != "" && (webhook.Scheme == "http" || webhook.Scheme == "https"), "an http or https URL"},
	} {
		if !setting.valid {
			outer, inner, _ := strings.Cut(setting.key, " ")
			return f.at(outer, inner).Errorf("%s must be %s", setting.key, setting.wanted)
		}
	}
	return nil
}

func (f source) checkVariables(s *study.Study) error {
	known := slices.Clone(icu.Builtin)
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		place, own := f.at("variables", name), s.Variables[name]
		if other, taken := icu.Find(known, name); taken {
			return place.Errorf("there is already a variable %s. Choose another name, or map it under a site's variables", other.Name)
		}
		if strings.TrimSpace(name) == "" || icu.IsScoreColumn(name) {
			return place.Errorf("%q cannot name a variable. Choose another name", name)
		}
		if own.Min != nil && own.Max != nil && *own.Min > *own.Max {
			return place.Errorf("the min of %s is above its max. Swap them", name)
		}
		known = append(known, icu.Variable{Name: name})
	}
	for i, name := range s.Subgroups {
		if sameName(s.Groupings()[:len(icu.BuiltinGroupings)+i], name) {
			return f.at("subgroups", i).Errorf("the report already has subgroups by %s. Remove it from the list", name)
		}
	}
	return nil
}

func (f source) checkSites(s *study.Study) error {
	names := []string{study.PooledSite}
	for i, site := range s.Sites {
		place := f.at("sites", i)
		switch {
		case sameName(names, site.Name):
			return place.Errorf("the site name %q is taken. Give each site a name of its own, and none the name %q", site.Name, study.PooledSite)
		case site.Data == "":
			return place.Errorf("site %s has no data. Add `data:` with a file, a folder or an s3:// address", site.Name)
		case site.SkipAfter != 0 && (site.TaskQueue == "" || site.SkipAfter < time.Second):
			return place.Errorf("skip_after is how long to wait for a site's own worker. Give it 1s or more, beside a task_queue")
		case site.SkipAfter != 0 && site.TaskQueue == s.ReferenceQueue():
			return place.Errorf("the models and thresholds come from site %s's worker, so it cannot be skipped. Remove skip_after", site.Name)
		}
		if err := site.Validate(s.AllVariables()); err != nil {
			return place.Errorf("site %s: %v", site.Name, err)
		}
		names = append(names, site.Name)
	}
	return nil
}

func (f source) checkTraining(s *study.Study) error {
	for i, name := range s.Train {
		at := slices.Index(s.SiteNames(), name)
		switch place := f.at("train", i); {
		case at < 0:
			return place.Errorf("train names %q, which is not a site. Did you mean %q?", name, fault.Nearest(name, s.SiteNames()))
		case slices.Contains(s.Train[:i], name):
			return place.Errorf("train names %s twice. Remove one", name)
		case s.Sites[at].TaskQueue != s.ReferenceQueue():
			return place.Errorf("the training sites have different workers, and one model needs all its patients' rows in one place, " +
				"which would move them out of their hospital. Train on sites that share a task_queue, and validate on the others")
		}
	}
	if s.Validation == study.LeaveOneSiteOut && len(s.Train) < 2 {
		return f.at("validation").Errorf("leave-one-site-out needs two or more sites under train")
	}
	return nil
}

func (f source) checkSystems(s *study.Study) error {
	var names []string
	for i, spec := range s.Systems {
		place := f.at("systems", i)
		isBaseline := func(baseline study.System) bool { return baseline.Name == spec.Name }
		switch {
		case spec.Name == "":
			return place.Errorf("this system has no name. Add `name:`")
		case sameName(names, spec.Name):
			return place.Errorf("two systems are called %q. Give one another `name:`", spec.Name)
		case spec.Use != spec.Name && (spec.Name == "news2" || slices.ContainsFunc(system.Baselines(), isBaseline)):
			return place.Errorf("the report compares every system with the built-in %s. Give this one another `name:`", spec.Name)
		}
		if err := system.Check(spec, &s.Science); err != nil {
			return place.Errorf("system %s: %v", spec.Name, err)
		}
		if system.NeedsOf(spec).Training && len(s.Train) == 0 {
			return place.Errorf("%s learns from data, but no site trains. Add `train: [%s]`", spec.Name, s.Sites[0].Name)
		}
		names = append(names, spec.Name)
	}
	return nil
}

func (f source) checkGates(s *study.Study) error {
	var variables []string
	for _, variable := range s.AllVariables() {
		variables = append(variables, variable.Name)
	}
	for i, gate := range s.Gates {
		place := f.at("gates", i)
		for _, name := range []struct {
			key, value string
			known      []string
		}{
			{"figure", gate.Figure, slices.Concat(eval.FigureNames, describe.DriftFigures)},
			{"system", gate.System, s.SystemNames()},
			{"site", gate.Site, s.SiteNames()},
			{"variable", gate.Variable, variables},
		} {
			if (name.value != "" || name.key == "figure") && !slices.Contains(name.known, name.value) {
				return place.Errorf("unknown %s %q. Did you mean %q?", name.key, name.value, fault.Nearest(name.value, name.known))
			}
		}
		switch isDrift := slices.Contains(describe.DriftFigures, gate.Figure); {
		case gate.AtMost == nil && gate.AtLeast == nil:
			return place.Errorf("this gate has no limit. Add at_most or at_least")
		case isDrift && gate.System != "":
			return place.Errorf("%s is a figure of the data, not of a system. Remove `system:`", gate.Figure)
		case !isDrift && gate.Variable != "":
			return place.Errorf("%s is a figure of a system, not of a variable. Remove `variable:`", gate.Figure)
		}
	}
	return nil
}

func sameName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

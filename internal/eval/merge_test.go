package eval

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

func verdictOf(system *System, audit string) Verdict {
	if at := slices.IndexFunc(system.Audits, func(a Audit) bool { return a.Name == audit }); at >= 0 {
		return system.Audits[at].Verdict
	}
	return ""
}

func TestComparisonsAndAudits(t *testing.T) {
	s, with := ward(1, 2000, 0.15, 2.5), settings(100)
	clock := rescored(s, func(_ *icu.Stay, t int) float64 { return float64(t) / 100 })
	noise := rescored(s, func(stay *icu.Stay, t int) float64 { return seeded.Unit(seeded.Next(1, uint64(stay.Start+t))) })
	constant := rescored(s, func(*icu.Stay, int) float64 { return 1 })
	site := must(Merge([]Judged{
		judged(t, NEWS2, ward(1, 2000, 0.15, 1), 999, with), judged(t, "model", s, 999, with), judged(t, "twin", s, 999, with),
		judged(t, "clock", clock, 999, with), judged(t, "constant", constant, 999, with),
		judged(t, Timetable, clock, 999, with), judged(t, Random, noise, 999, with), judged(t, AlwaysOn, constant, 999, with),
	}, with))
	model := site.System("model")
	if site.Best != "model" || model.Rank != 1 || len(model.Comparisons) != 4 || site.Audits[0].Verdict != Pass {
		t.Errorf("best is %q; model has rank %d and %d comparisons", site.Best, model.Rank, len(model.Comparisons))
	}
	if c := model.Against(NEWS2); c.Burden.Standing != Better || c.AUROCSameHour.Standing != Better || c.Burden.Ratio.Hi >= 1 {
		t.Errorf("against news2: %+v", c)
	}
	if c := site.System(NEWS2).Against("model"); c.Burden.Standing != Worse || c.AUROCSameHour.Standing != Worse {
		t.Errorf("against the best: %+v", c)
	}
	if c := site.System("twin").Against("model").Burden; c != (Contrast{Estimate{}, Estimate{1, 1, 1}, Unclear}) {
		t.Errorf("a system differs from itself, so resamples are not paired: %+v", c)
	}
	near(t, "the chance line", site.System(AlwaysOn).Burden.Burden.Value, 0.8*float64(site.AlwaysOn.FalseAlertsPerDay.Value), 1e-8)
	for name, want := range map[string]map[string]Verdict{
		"model":    {AuditChance: Pass, AuditTimetable: Pass, AuditSameHour: Pass, AuditFirstRow: Pass, AuditOnsetTime: Pass, AuditUnscored: ""},
		"clock":    {AuditTimetable: Fail, AuditSameHour: Fail, AuditOnsetTime: Caution},
		"constant": {AuditChance: Fail, AuditFirstRow: Fail},
	} {
		for audit, verdict := range want {
			if got := verdictOf(site.System(name), audit); got != verdict {
				t.Errorf("%s, %s: got %q, want %q", name, audit, got, verdict)
			}
		}
	}
	for _, name := range FigureNames {
		if figure, ok := model.Figure(name); !ok || !(figure.Lo <= figure.Value && figure.Value <= figure.Hi) {
			t.Errorf("%s is %v", name, figure)
		}
	}
	stored, back := text(site), new(Site)
	if err := json.Unmarshal([]byte(stored), back); err != nil || text(back) != stored || strings.Contains(stored, "patient0") {
		t.Errorf("figures change in JSON, or name a patient: %v", err)
	}
}

func TestSitesThatAllowFewFigures(t *testing.T) {
	usual := ward(1, 60, 0.4, 1)
	for name, c := range map[string]struct {
		scored         Scored
		known, unknown []string
	}{
		"no septic stay":     {ward(1, 40, 0, 1), []string{"brier"}, []string{"burden_at_80", "auroc", "auprc", "best_utility", "detection", "calibration_slope"}},
		"no non-septic stay": {ward(1, 40, 1, 1), []string{"detection", "alerts_per_day", "auroc"}, []string{"burden_at_80", "false_alerts_per_day", "time_in_alert"}},
		"no score":           {rescored(usual, func(*icu.Stay, int) float64 { return nan }), []string{"burden_at_80", "auroc"}, []string{"detection", "brier"}},
		"a constant score":   {rescored(usual, func(*icu.Stay, int) float64 { return 0.3 }), []string{"burden_at_80", "calibration_intercept"}, []string{"calibration_slope"}},
		"one stay":           {ward(1, 1, 1, 1), []string{"detection"}, []string{"auroc_same_hour", "burden_at_80"}},
		"no stay":            {Scored{}, nil, FigureNames},
	} {
		site, system := alone(t, c.scored, settings(50))
		for _, figure := range slices.Concat(c.known, c.unknown) {
			if got, ok := system.Figure(figure); ok != slices.Contains(c.known, figure) {
				t.Errorf("%s: %s is %v", name, figure, got)
			}
		}
		if stored := text(site); strings.Contains(stored, "NaN") || strings.Contains(stored, "+Inf") {
			t.Errorf("%s: a sentence or figure holds no number", name)
		}
	}
	site, system := alone(t, ward(1, 40, 0, 1), settings(50))
	if site.Best != "" || site.Audits[0].Verdict != Fail || system.Frozen != nil || !system.Points[50].FalseAlertsPerDay.HasInterval() {
		t.Error("a site without a case must keep its burden, and conclude nothing")
	}
}

func TestAScoreWithGapsLeansOnScreeningEveryone(t *testing.T) {
	s := ward(1, 400, 0.3, 2)
	_, system := alone(t, rescored(s, func(stay *icu.Stay, t int) float64 {
		return []float64{nan, s.Scores[stay.Start+t]}[count(stay.Start%3 > 0)]
	}), settings(0))
	last, loosest := system.Points[len(system.Points)-1], system.Points[len(system.Points)-2]
	if !last.Closing || last.TimeInAlert.Value != 1 || loosest.TimelyDetection.Value > 0.75 {
		t.Errorf("the curve ends with %s", text([]Point{loosest, last}))
	}
	if !system.Burden.LeansOnAlwaysOn || system.Matched[0].LeansOnAlwaysOn || verdictOf(system, AuditUnscored) != Fail {
		t.Errorf("nothing says what the burden leans on: %s", text(system.Audits))
	}
	if math.IsInf(system.Frozen.Threshold.Value, 0) {
		t.Error("the closing point was frozen")
	}
}

func TestATargetThatAlwaysOnMissesHasNoBurden(t *testing.T) {
	with := settings(20)
	with.Policy.Window = 2
	if _, system := alone(t, rescored(ward(1, 200, 0.3, 1), func(*icu.Stay, int) float64 { return 1 }), with); system.Burden.Burden.Value.Known() || system.Rank != 0 {
		t.Errorf("burden is %v", system.Burden)
	}
}

func TestAFewCasesProveNoDifference(t *testing.T) {
	with := settings(200)
	strong, weak := ward(3, 100, 0.04, 6), ward(3, 100, 0.04, -1)
	site := must(Merge([]Judged{judged(t, "model", strong, 999, with), judged(t, NEWS2, weak, 999, with)}, with))
	if c := site.Systems[0].Against(NEWS2).Burden; !(c.Difference.Hi < 0) || c.Standing != Untested {
		t.Errorf("with %d cases: %+v", site.Septic, c)
	}
}

func TestTheBlogsFiguresByHand(t *testing.T) {
	var s Scored
	highFrom := func(first int) []float64 {
		return append(make([]float64, first), slices.Repeat([]float64{1}, 24-first)...)
	}
	for range 12 {
		s.add(20, highFrom(4)...)  // 16 h before onset; 20 high rows, 10 with the label
		s.add(20, highFrom(17)...) // 3 h before onset, but after the label's flip; 7 and 7
		s.add(20, highFrom(20)...) // at onset; 4 and 4
		s.add(20, highFrom(24)...)
		s.add(none, highFrom(15)...) // 9 high rows
	}
	frozen := must(Assess(t.Context(), s, Traits{Probability: true, Frozen: &Frozen{Threshold: Threshold{"1", 1}}}, settings(0))).parts.Frozen
	want := Flags{
		Precision: Plain(21.0 / 40), Recall: Plain(21.0 / 40), InSepticStays: Plain(31.0 / 40),
		FromOnset: Timing{Plain(0.5), Plain(0.25), Plain(0.25), 9.5, 9.5, []LeadBin{{0, 6, 12}, {12, 18, 12}}},
		FromLabel: Timing{Plain(0.25), Plain(0.5), Plain(0.25), 10, 10, []LeadBin{{6, 12, 12}}},
	}
	if text(frozen.Flags) != text(want) || text(frozen.AtHalf) != text(want) {
		t.Errorf("got  %s\nwant %s", text(frozen.Flags), text(want))
	}
	// The first stay alerts at rows 4 and 16, the second at 17.
	if want := []OnsetBin{{0, 0, 48, Plain(0.5)}}; text(frozen.ByOnset) != text(want) {
		t.Errorf("by onset: %s", text(frozen.ByOnset))
	}
}

func TestAuditArrivals(t *testing.T) {
	for counts, want := range map[[3]int]Verdict{{0, 0, 0}: Unknown, {0, 0, 50}: Pass, {10, 0, 90}: Pass, {60, 0, 40}: Caution, {0, 10, 100}: Caution, {0, 60, 100}: Fail} {
		if got := AuditArrivals(counts[0], counts[1], counts[2]); got.Verdict != want {
			t.Errorf("%v: %+v", counts, got)
		}
	}
}

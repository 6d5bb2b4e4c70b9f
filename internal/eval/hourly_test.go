package eval

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
)

type hour struct {
	score         float64
	t             int
	label, before bool
}

// hoursOf gives an unscored row a score below all others.
func hoursOf(s Scored) (hours []hour) {
	for i := range s.Stays {
		stay := &s.Stays[i]
		for t, score := range icu.Of(stay, s.Scores) {
			if score = max(score, -math.MaxFloat64); math.IsNaN(score) {
				score = math.Inf(-1)
			}
			hours = append(hours, hour{score, t, stay.Label(t), t < stay.RowsBeforeOnset()})
		}
	}
	return hours
}

func naiveAUROC(hours []hour, paired func(positive, negative hour) bool) float64 {
	var ordered, pairs float64
	for _, a := range hours {
		for i := 0; a.label && i < len(hours); i++ {
			if b := hours[i]; !b.label && paired(a, b) {
				ordered, pairs = ordered+float64(count(a.score > b.score)+count(a.score >= b.score))/2, pairs+1
			}
		}
	}
	return ordered / pairs
}

func naiveAUPRC(hours []hour) float64 {
	var sum, positives float64
	for _, a := range hours {
		if !a.label {
			continue
		}
		var right, high float64
		for _, b := range hours {
			high, right = high+float64(count(b.score >= a.score)), right+float64(count(b.score >= a.score && b.label))
		}
		sum, positives = sum+right/high, positives+1
	}
	if int(positives) == len(hours) {
		return nan
	}
	return sum / positives
}

func hourly(t *testing.T, s Scored, resamples int) Hourly {
	return must(Assess(t.Context(), s, Traits{Probability: true}, settings(resamples))).parts.Hourly
}

func TestAreasEqualACountOfPairs(t *testing.T) {
	for seed := range uint64(150) {
		s := awkward(rand.New(rand.NewPCG(seed, 3)))
		got, hours := hourly(t, s, 2), hoursOf(s)
		near(t, "auroc", got.AUROC.Value, naiveAUROC(hours, func(_, _ hour) bool { return true }), 1e-9)
		near(t, "same hour", got.AUROCSameHour.Value, naiveAUROC(hours, func(a, b hour) bool { return a.t == b.t }), 1e-9)
		near(t, "before onset", got.AUROCBeforeOnset.Value, naiveAUROC(hours, func(a, b hour) bool { return a.before && b.before }), 1e-9)
		near(t, "auprc", got.AUPRC.Value, naiveAUPRC(hours), 1e-9)
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func TestThinnedCurvesKeepTheirArea(t *testing.T) {
	s := ward(1, 2000, 0.1, 1.5)
	banded := rescored(s, func(stay *icu.Stay, t int) float64 { return math.Floor(40 * s.Scores[stay.Start+t]) })
	for _, got := range []Hourly{hourly(t, s, 0), hourly(t, banded, 0)} {
		var under Number
		for i, point := range got.ROC[1:] {
			under += (point.X - got.ROC[i].X) * (point.Y + got.ROC[i].Y) / 2
		}
		near(t, "area under the curve", under, float64(got.AUROC.Value), 0.001)
		if len(got.ROC) > 100 || got.ROC[len(got.ROC)-1] != (XY{1, 1}) || got.PR[len(got.PR)-1].X != 1 {
			t.Errorf("curves are %v and %v", got.ROC, got.PR)
		}
	}
}

func TestAnyTimetableHasASameHourAUROCOfOneHalf(t *testing.T) {
	got := hourly(t, rescored(ward(1, 500, 0.2, 1), func(_ *icu.Stay, t int) float64 { return float64(t) / 100 }), 50)
	if got.AUROCSameHour != (Estimate{0.5, 0.5, 0.5}) || got.AUROC.Value < 0.6 {
		t.Errorf("same hour %v, pooled %v", got.AUROCSameHour, got.AUROC)
	}
}

// twoRisks has one-row stays: at each risk, the given number of labelled ones in 100.
func twoRisks(low, high float64, labelledLow, labelledHigh int) (s Scored) {
	for i := range 100 {
		s.add([]int{none, 3}[count(i < labelledLow)], low)
		s.add([]int{none, 3}[count(i < labelledHigh)], high)
	}
	return s
}

func TestCalibrationByHand(t *testing.T) {
	// Odds of 1/9 and 9 come true as 1/3 and 3, the square roots: the slope is a half. By symmetry
	// the mean risk is right. Brier: 75 errors of 0.1 and 25 of 0.9 in each hundred.
	s := twoRisks(0.1, 0.9, 25, 75)
	s.add(none, nan)
	c := hourly(t, s, 0).Calibration
	near(t, "slope", c.Slope.Value, 0.5, 1e-8)
	near(t, "intercept", c.Intercept.Value, 0, 1e-8)
	near(t, "brier", c.Brier.Value, 0.75*0.01+0.25*0.81, 1e-9)
	near(t, "plain brier", c.BrierPlain, 0.25, 1e-9)
	if want := []CalibrationBin{{100, 0.1, Plain(0.25)}, {100, 0.9, Plain(0.75)}}; text(c.Curve) != text(want) {
		t.Errorf("curve is %s", text(c.Curve))
	}

	// Odds of 1 and 4 come true as a quarter of that.
	c = hourly(t, twoRisks(0.5, 0.8, 20, 50), 0).Calibration
	near(t, "slope", c.Slope.Value, 1, 1e-8)
	near(t, "intercept", c.Intercept.Value, math.Log(0.25), 1e-8)

	near(t, "slope of a constant", hourly(t, twoRisks(0.5, 0.5, 20, 20), 0).Calibration.Slope.Value, nan, 0)
	near(t, "slope of separated labels", hourly(t, twoRisks(0.2, 0.7, 0, 100), 0).Calibration.Slope.Value, nan, 0)
	near(t, "slope of half separated labels", hourly(t, twoRisks(0.2, 0.7, 0, 50), 0).Calibration.Slope.Value, nan, 0)
	near(t, "intercept without labels", hourly(t, twoRisks(0.2, 0.7, 0, 0), 0).Calibration.Intercept.Value, nan, 0)
	near(t, "intercept of certainty", hourly(t, twoRisks(1, 1, 50, 50), 0).Calibration.Intercept.Value, math.Log(leastOdds), 1e-6)
	if hourly(t, twoRisks(0.5, 80, 20, 50), 0).Calibration != nil {
		t.Error("80 is no probability")
	}
}

func TestTheFitOnCellsEqualsOneOnRows(t *testing.T) {
	s := ward(4, 1000, 0.1, 1.5)
	var rows []riskCell
	for _, h := range hoursOf(s) {
		rows = append(rows, riskCell{rows: 1, positives: float64(count(h.label)), odds: h.score / (1 - h.score)})
	}
	c := hourly(t, s, 0).Calibration
	near(t, "slope", c.Slope.Value, recalibrate(rows, true).value, 1e-4)
	near(t, "intercept", c.Intercept.Value, recalibrate(rows, false).value, 1e-4)
}

func TestNetBenefitByHand(t *testing.T) {
	// Of 200 rows, 2 + 18 have the label. At a risk of 0.2 a false positive weighs a quarter.
	s := twoRisks(0.1, 0.2, 2, 18)
	curve := hourly(t, s, 0).NetBenefit
	rule := must(Assess(t.Context(), s, Traits{Frozen: &Frozen{Threshold: Threshold{Value: 0.15}}}, settings(0))).parts.Hourly.NetBenefit
	at := func(risk float64) int { return slices.IndexFunc(curve, func(b Benefit) bool { return b.Risk == risk }) }
	near(t, "system at 0.2", curve[at(0.2)].System, (18-82.0/4)/200, 1e-9)
	near(t, "all at 0.2", curve[at(0.2)].All, (20-180.0/4)/200, 1e-9)
	near(t, "system at 0.1", curve[at(0.1)].System, (20-180.0/9)/200, 1e-9)
	near(t, "system above its risks", curve[at(0.22)].System, 0, 0)
	near(t, "a fixed threshold at 0.1", rule[at(0.1)].System, (18-82.0/9)/200, 1e-9)
}

func TestFoldsOwnTimetablesTieAtTheSameHour(t *testing.T) {
	var s Scored
	s.add(6, 0.1, 0.2)
	s.add(none, 0.15, 0.25)
	for timetables, want := range map[bool]Number{false: 0, true: 0.5} {
		hourly := must(Assess(t.Context(), s, Traits{Timetables: timetables}, settings(0))).parts.Hourly
		if hourly.AUROCSameHour.Value != want || hourly.AUROC.Value != 0.25 {
			t.Errorf("timetables %v: same hour %v, all hours %v", timetables, hourly.AUROCSameHour.Value, hourly.AUROC.Value)
		}
	}
}

func TestAPercentScoreIsCalibratedAsItsRisk(t *testing.T) {
	risks := ward(1, 300, 0.2, 2)
	percents := Scored{Stays: risks.Stays}
	for i, risk := range risks.Scores {
		percents.Scores = append(percents.Scores, 100*risk)
		risks.Scores[i] = percents.Scores[i] / 100
	}
	want := must(Assess(t.Context(), risks, Traits{Probability: true}, settings(40))).parts.Hourly
	got := must(Assess(t.Context(), percents, Traits{Percent: true}, settings(40))).parts.Hourly
	if want.Calibration == nil || string(must(json.Marshal(got))) != string(must(json.Marshal(want))) {
		t.Errorf("got %+v, want %+v", got.Calibration, want.Calibration)
	}
}

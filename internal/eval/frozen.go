package eval

import (
	"context"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval/resample"
	"github.com/forewarn/forewarn/internal/icu"
)

// An outcome is what one threshold does in one stay.
type outcome struct {
	firstHigh              int // a row, or −1
	highRows, labelledHigh int
	alerts                 int
	timely                 bool
}

func (o *outcome) detected(stay *icu.Stay) bool { return o.firstHigh >= 0 && o.firstHigh < stay.Onset }

func (j *judge) outcomes(threshold float64) []outcome {
	outcomes := make([]outcome, len(j.Stays))
	for i := range j.Stays {
		stay := &j.Stays[i]
		scores, from := icu.Of(stay, j.Scores), unlabelled(stay)
		o := outcome{firstHigh: -1}
		for t, score := range scores {
			high := count(score >= threshold)
			o.highRows += high
			o.labelledHigh += high & count(t >= from)
		}
		if o.highRows > 0 {
			alerts := j.Policy.Fire(scores, threshold)
			o.firstHigh, o.alerts = alerts[0], len(alerts)
			o.timely = stay.Septic && slices.ContainsFunc(alerts, func(t int) bool { return j.Policy.Timely(t, stay.Onset) })
		}
		outcomes[i] = o
	}
	return outcomes
}

// assessFrozen also flags at the score that means a risk of one half, which is NaN if none does.
func (j *judge) assessFrozen(ctx context.Context, frozen *Frozen, half float64, a *assessed) error {
	a.FirstRow, a.OnsetGap = unknown(), unknown()
	if frozen == nil {
		return nil
	}
	found, err := j.sweep(ctx, []float64{frozen.Threshold.Value})
	if err != nil {
		return err
	}
	outcomes := j.outcomes(frozen.Threshold.Value)
	a.FirstRow = estimate(ratios(found[0][detectedAtFirstRow], found[0][detected]))
	a.Frozen = &AtFrozen{
		Frozen: *frozen, Point: a.Totals.point(frozen.Threshold, &found[0], true),
		Flags: j.flags(outcomes, &a.Totals), Subgroups: Census(j.Stays, j.Groupings),
	}
	for g := range a.Frozen.Subgroups {
		j.judgeGroups(g, a.Frozen.Subgroups[g].Groups, outcomes)
	}
	j.byOnset(outcomes, a)
	if Number(half).Known() {
		a.Frozen.AtHalf = new(j.flags(j.outcomes(half), &a.Totals))
	}
	return nil
}

// septicTotal sums a value over the septic stays.
func (j *judge) septicTotal(value func(i int, stay *icu.Stay) int) sums {
	sum := j.weights.NewSum()
	for i := range j.Stays {
		if stay := &j.Stays[i]; stay.Septic {
			sum.Add(i, value(i, stay))
		}
	}
	return sum.Totals()
}

// judgeGroups fills in the figures of the cells that are shown.
func (j *judge) judgeGroups(g int, groups []Group, outcomes []outcome) {
	type groupSums struct{ septic, timely, detected, rows, alerts *resample.Sum }
	byName := make(map[string]*groupSums, len(groups))
	for i := range groups {
		w := j.weights
		byName[groups[i].Name] = &groupSums{w.NewSum(), w.NewSum(), w.NewSum(), w.NewSum(), w.NewSum()}
	}
	for i := range j.Stays {
		stay := &j.Stays[i]
		switch s := byName[groupOf(stay, g)]; {
		case s == nil:
		case stay.Septic:
			s.septic.Add(i, 1)
			s.timely.Add(i, count(outcomes[i].timely))
			s.detected.Add(i, count(outcomes[i].detected(stay)))
		default:
			s.rows.Add(i, stay.Rows)
			s.alerts.Add(i, outcomes[i].alerts)
		}
	}
	for i := range groups {
		group, s := &groups[i], byName[groups[i].Name]
		if group.Septic.Known() {
			group.TimelyDetection = estimate(ratios(s.timely.Totals(), s.septic.Totals()))
			group.Detection = estimate(ratios(s.detected.Totals(), s.septic.Totals()))
		}
		if group.NonSeptic.Known() {
			own, at := totals{NonSepticRows: s.rows.Totals()}, counts{falseAlerts: s.alerts.Totals()}
			group.FalseAlertsPerDay = estimate(own.draws(falseAlertsPerDay, &at))
		}
	}
}

// lateOnset is the hour that parts early from late onsets, if the bins allow.
const lateOnset = 48

func (j *judge) byOnset(outcomes []outcome, a *assessed) {
	within := func(i, from, to int) bool {
		return j.Stays[i].Septic && from <= max(0, j.Stays[i].Onset) && j.Stays[i].Onset < to
	}
	caught := func(from, to int) (septic int, draws []float64) {
		all := j.septicTotal(func(i int, _ *icu.Stay) int { return count(within(i, from, to)) })
		inTime := j.septicTotal(func(i int, _ *icu.Stay) int { return count(within(i, from, to) && outcomes[i].timely) })
		return int(all[0]), ratios(inTime, all)
	}
	edges := JoinSmall([]int{0, 12, 24, lateOnset, 72, 120, math.MaxInt}, func(from, to int) bool {
		return j.enough(func(i int) bool { return within(i, from, to) })
	})
	for k := 1; k < len(edges); k++ {
		septic, draws := caught(edges[k-1], edges[k])
		a.Frozen.ByOnset = append(a.Frozen.ByOnset, OnsetBin{edges[k-1], openEnded(edges[k]), septic, estimate(draws)})
		if k > 1 && a.LateOnset < lateOnset {
			a.LateOnset = edges[k-1]
		}
	}
	if a.LateOnset > 0 {
		_, early := caught(0, a.LateOnset)
		_, gap := caught(a.LateOnset, math.MaxInt)
		for r := range gap {
			gap[r] -= early[r]
		}
		a.OnsetGap = estimate(gap)
	}
}

func openEnded(edge int) int { return edge * count(edge != math.MaxInt) }

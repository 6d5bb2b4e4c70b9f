package eval

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/seeded"
)

// Assess computes all of a system's figures that need no sweep.
func Assess(ctx context.Context, scored Scored, traits Traits, settings Settings) (*Assessment, error) {
	j, err := newJudge(scored, settings)
	if err != nil {
		return nil, err
	}
	a := assessed{Format: storedFormat, Totals: newTotals(j.Stays, j.weights)}
	labelled := j.describeSite(&a)
	risks, half := j, 0.5
	if traits.Percent {
		risks, half = new(*j), 50
		risks.Scores = make([]float64, len(j.Scores))
		for i, score := range j.Scores {
			risks.Scores[i] = score / 100
		}
	}
	probability := risks.describeScores(&a.Hourly) && (traits.Probability || traits.Percent)
	if !probability {
		risks, half = j, math.NaN()
	}
	jobs := []func() error{
		func() error { j.discriminate(&a.Hourly); return nil },
		func() error {
			sameHour := *j
			if traits.Timetables {
				sameHour.Scores = make([]float64, len(j.Scores))
			}
			draws := sameHour.sameHourAUROC()
			a.Hourly.AUROCSameHour, a.SameHour = estimate(draws), convert[Number](draws)
			return nil
		},
		func() error {
			if probability {
				a.Hourly.Calibration = risks.calibrate()
			}
			if probability || traits.Frozen != nil {
				a.Hourly.NetBenefit = risks.netBenefit(labelled, probability, traits.Frozen)
			}
			return nil
		},
		func() error { return j.assessFrozen(ctx, traits.Frozen, half, &a) },
		func() (err error) { a.AlwaysOn, err = j.alwaysOn(ctx); return err },
	}
	if err := parallel.For(ctx, len(jobs), func(i int) error { return jobs[i]() }); err != nil {
		return nil, err
	}
	return &Assessment{a}, nil
}

// describeSite counts the stays, and returns the number of labelled rows.
func (j *judge) describeSite(a *assessed) int {
	var septic []icu.Stay
	labelled := 0
	for i := range j.Stays {
		if stay := &j.Stays[i]; stay.Septic {
			septic = append(septic, *stay)
			labelled += stay.Rows - unlabelled(stay)
		}
	}
	a.SepticPatients = icu.CountPatients(septic)
	a.Site = Site{
		Stays: len(j.Stays), Patients: icu.CountPatients(j.Stays), Septic: len(septic), Hours: len(j.Scores),
		LabelShare:  Round(ratio(int64(labelled), int64(len(j.Scores)))),
		CasesPerDay: Round(ratio(hoursPerDay*int64(len(septic)), a.Totals.NonSepticRows[0]+a.Totals.SepticRowsBeforeOnset[0])),
	}
	return labelled
}

// describeScores sets the unscored share, and reports whether there are scores and all lie in 0–1.
func (j *judge) describeScores(h *Hourly) bool {
	unscored, outside := 0, 0
	for _, score := range j.Scores {
		if !(score >= 0 && score <= 1) {
			outside++
			unscored += count(math.IsNaN(score))
		}
	}
	h.Unscored = Round(ratio(int64(unscored), int64(len(j.Scores))))
	return outside == unscored && unscored < len(j.Scores)
}

// unlabelled counts a stay's rows before the hourly label turns on.
func unlabelled(stay *icu.Stay) int {
	if !stay.Septic {
		return stay.Rows
	}
	return max(0, min(stay.Rows, stay.Onset-icu.LabelLead))
}

// Brief computes a system's main figures, without intervals.
func Brief(ctx context.Context, scored Scored, thresholds []Threshold, settings Settings) (Headline, error) {
	settings.Resamples = 0
	j, err := newJudge(scored, settings)
	if err != nil {
		return Headline{}, err
	}
	slice, err := Sweep(ctx, scored, thresholds, settings)
	if err != nil {
		return Headline{}, err
	}
	alwaysOn, err := j.alwaysOn(ctx)
	if err != nil {
		return Headline{}, err
	}
	totals := newTotals(j.Stays, j.weights)
	c := newCurve([]*Slice{slice}, &totals, &alwaysOn)
	var hourly Hourly
	j.discriminate(&hourly)
	return Headline{
		AUROC: hourly.AUROC.Value, AUROCSameHour: Round(j.sameHourAUROC()[0]),
		Burden:      Round(c.costs(timelyDetection, falseAlertsPerDay, settings.Target)[0][0]),
		BestUtility: c.bestUtility().Value,
	}, nil
}

// SampleRows draws n of all rows, each as likely as any other, and lists them by stay in order.
func SampleRows(stays []icu.Stay, n int, seed uint64) [][]int {
	left := 0
	for i := range stays {
		left += stays[i].Rows
	}
	random := rand.NewPCG(seeded.Hash(seed, "sample rows"), 0)
	sample := make([][]int, len(stays))
	for i := range stays {
		for t := range stays[i].Rows {
			if seeded.Unit(random.Uint64())*float64(left) < float64(n) {
				sample[i] = append(sample[i], t)
				n--
			}
			left--
		}
	}
	return sample
}

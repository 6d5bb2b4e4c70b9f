package describe

import (
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
)

// Profile describes the stays that were tallied, which are given in the order of icu.Compare.
func (t *Tally) Profile(stays []icu.Stay) Profile {
	p := Profile{
		Stays: len(stays), Patients: icu.CountPatients(stays),
		Groups: eval.Census(stays, icu.BuiltinGroupings), Age: byOutcome([2]sample{}),
	}
	for i := range stays {
		p.Hours += stays[i].Rows
		p.Septic += outcomeOf(&stays[i])
		if stays[i].Label(0) {
			p.OnArrival++
		}
	}
	p.Prevalence, p.Male = eval.Round(float64(p.Septic)/float64(p.Stays)), maleShare(p.Groups)
	p.Length = byOutcome(sampleStays(stays, func(stay *icu.Stay) int { return stay.Rows }))
	p.Onset = sampleStays(stays, func(stay *icu.Stay) int { return stay.Onset })[1].spread()
	for _, v := range t.variables {
		p.Variables = append(p.Variables, v.describe(&p))
		if aligned := v.course(); len(aligned.Hours) > 0 {
			p.Aligned = append(p.Aligned, aligned)
		}
	}
	if age := p.Variable("Age"); age != nil {
		p.Age = age.Values
	}
	return p
}

// ArrivalAudit judges how many of the site's cases were present on arrival, excluded or not.
func (p *Profile) ArrivalAudit(excluded icu.Exclusions) eval.Audit {
	return eval.AuditArrivals(excluded.OnArrival, p.OnArrival, p.Septic)
}

// maleShare reads the census, so that it is not known if it would give a suppressed cell away.
func maleShare(census []eval.Grouping) eval.Number {
	sexes := census[slices.Index(icu.BuiltinGroupings, "sex")]
	stays := map[string]float64{}
	for _, group := range sexes.Groups {
		stays[group.Name] = float64(group.Septic + group.NonSeptic)
	}
	if sexes.Withheld && (stays["male"] == 0 || stays["female"] == 0) {
		return eval.None()
	}
	return eval.Round(stays["male"] / (stays["male"] + stays["female"]))
}

func sampleStays(stays []icu.Stay, value func(*icu.Stay) int) (samples [2]sample) {
	var counters [2]counter
	for i := range stays {
		outcome := outcomeOf(&stays[i])
		counters[outcome].add(float64(value(&stays[i])))
		samples[outcome].Stays++
		samples[outcome].Patients.add(patientOf(&stays[i]))
	}
	for outcome := range samples {
		samples[outcome].Values = counters[outcome].take()
	}
	return samples
}

func byOutcome(samples [2]sample) ByOutcome {
	return ByOutcome{All: samples[0].plus(samples[1]).spread(), NonSeptic: samples[0].spread(), Septic: samples[1].spread()}
}

func (v *variableTally) describe(p *Profile) Variable {
	all, none := v.ByOutcome[0].plus(v.ByOutcome[1]), eval.None()
	d := Variable{
		Name: v.Name, Label: v.Label, Unit: v.Unit, Kind: v.Kind, Measured: all.Stays > 0,
		Coverage: none, Missing: none, PerDay: none, Repeats: none, Values: byOutcome([2]sample{}),
	}
	if !perStay(v.Kind) && (all.Patients.enough() || !d.Measured) {
		readings, _ := all.Values.total()
		share := float64(readings) / float64(p.Hours)
		d.Coverage, d.Missing, d.PerDay = eval.Round(float64(all.Stays)/float64(p.Stays)), eval.Round(1-share), eval.Round(24*share)
	}
	if v.Repeats.Patients.enough() {
		d.Repeats = eval.Round(float64(v.Repeats.Sum) / float64(v.Repeats.N))
	}
	if all.Patients.enough() && !isGroup(v.Name) {
		d.Values = byOutcome(v.ByOutcome)
		d.Percentiles = all.percentiles(5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90, 95)
	}
	return d
}

func (v *variableTally) course() Aligned {
	a := Aligned{Name: v.Name, Label: v.Label, Unit: v.Unit, NonSeptic: eval.None()}
	if nonSeptic := v.ByOutcome[0]; nonSeptic.Patients.enough() {
		readings, sum := nonSeptic.Values.total()
		a.NonSeptic = eval.Round(sum / float64(readings))
	}
	for at, hour := range v.Aligned {
		if !hour.Patients.enough() {
			continue
		}
		n := float64(hour.N)
		mean := float64(hour.Sum) / n
		margin := 1.96 * math.Sqrt(max(0, float64(hour.Squares)/n-mean*mean)/(n-1))
		reading := func(scaled float64) eval.Number { return eval.Number(math.Round(scaled) / alignedScale) }
		a.Hours = append(a.Hours, AlignedHour{at + firstAligned, eval.Estimate{Value: reading(mean), Lo: reading(mean - margin), Hi: reading(mean + margin)}})
	}
	return a
}

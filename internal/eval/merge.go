package eval

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/parallel"
)

// Merge makes one site's final figures. They hold no single patient's value, and may leave the site.
func Merge(systems []Judged, settings Settings) (*Site, error) {
	if err := checkAlike(systems, settings); err != nil {
		return nil, err
	}
	first := &systems[0].Assessment.parts
	site := first.Site
	site.Target, site.Resamples = settings.Target, settings.Resamples
	site.AlwaysOn = first.Totals.point(closingThreshold, &first.AlwaysOn, true)
	site.AlwaysOn.Closing = true
	site.Audits = []Audit{auditEvents(site.Septic, first.SepticPatients)}
	site.Systems = make([]System, len(systems))
	draws := make([]compared, len(systems))
	parallel.Each(len(systems), func(i int) { site.Systems[i], draws[i] = mergeSystem(&systems[i], settings.Target) })
	site.rank()
	for i := range site.Systems {
		system := &site.Systems[i]
		for k := range site.Systems {
			if other := &site.Systems[k]; k != i && !other.IsBlankTimetable() && (other.Baseline || other.Name == NEWS2 || other.Name == site.Best) {
				system.Comparisons = append(system.Comparisons, compare(other.Name, draws[i], draws[k], first.SepticPatients))
			}
		}
		if !system.Baseline {
			system.Audits = auditSystem(&site, system, &systems[i].Assessment.parts)
		}
	}
	return &site, nil
}

// IsBlankTimetable reports whether this is a timetable that was fitted without any onset. It then
// alerts on everyone, and beating it shows nothing.
func (s *System) IsBlankTimetable() bool {
	return s.Name == Timetable && !slices.ContainsFunc(s.Points, func(p Point) bool { return !p.Closing && p.Threshold > 0 })
}

// checkAlike refuses figures that cannot be paired.
func checkAlike(systems []Judged, settings Settings) error {
	if len(systems) == 0 {
		return errors.New("no system to merge")
	}
	for _, system := range systems {
		if system.Assessment == nil {
			return fmt.Errorf("system %q has not been assessed", system.Name)
		}
		own, first := &system.Assessment.parts, &systems[0].Assessment.parts
		alike := len(own.Totals.Septic) == settings.Resamples+1 && own.Site.Stays == first.Site.Stays &&
			slices.Equal(own.Totals.Septic, first.Totals.Septic) && slices.Equal(own.Totals.NonSepticRows, first.Totals.NonSepticRows)
		for _, slice := range system.Slices {
			alike = alike && slice.header.Resamples == settings.Resamples && slice.header.Septic == own.Site.Septic
		}
		if !alike {
			return fmt.Errorf("system %q was not judged on the site's stays and resamples", system.Name)
		}
	}
	return nil
}

// compared is the draws of the figures on which systems are compared.
type compared struct{ burden, alerts, sameHour []float64 }

func mergeSystem(judged *Judged, target float64) (System, compared) {
	parts := &judged.Assessment.parts
	c := newCurve(judged.Slices, &parts.Totals, &parts.AlwaysOn)
	system := System{Name: judged.Name, Baseline: judged.Baseline, Hourly: parts.Hourly, Frozen: parts.Frozen, Points: c.points()}
	var bands sync.WaitGroup
	bands.Go(func() {
		system.Band, system.PaperBand = c.band(timelyDetection, falseAlertsPerDay), c.band(detection, falseEpisodesPerDay)
	})
	headline := c.match(timelyDetection, falseAlertsPerDay, target)
	system.Burden, system.BestUtility = headline.Match, c.bestUtility()
	system.Matched = c.matches(timelyDetection, falseAlertsPerDay, 0.6, 0.8, 0.9)
	system.PaperMatched = c.matches(detection, falseEpisodesPerDay, 0.92, 0.8, 0.59)
	bands.Wait()
	return system, compared{headline.burden, headline.alerts, convert[float64](parts.SameHour)}
}

func convert[To, From ~float64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

// rank orders the systems by burden. Of equals, the earlier comes first.
func (s *Site) rank() {
	var ranked []*System
	for i := range s.Systems {
		if s.Systems[i].Burden.Burden.Value.Known() {
			ranked = append(ranked, &s.Systems[i])
		}
	}
	slices.SortStableFunc(ranked, func(a, b *System) int { return cmp.Compare(a.Burden.Burden.Value, b.Burden.Burden.Value) })
	for i, system := range ranked {
		system.Rank = i + 1
		if s.Best == "" && !system.Baseline {
			s.Best = system.Name
		}
	}
}

func compare(against string, own, other compared, septicPatients int) Comparison {
	contrast := func(own, other []float64, below, above Standing) Contrast {
		differences, quotients := make([]float64, len(own)), make([]float64, len(own))
		for r := range own {
			differences[r], quotients[r] = own[r]-other[r], own[r]/other[r]
		}
		c := Contrast{Difference: estimate(differences), Ratio: estimate(quotients)}
		if !c.Difference.Value.Known() {
			c.Ratio = c.Difference
		}
		c.Standing = standing(c.Difference, 0, below, above, septicPatients)
		return c
	}
	return Comparison{
		Against:       against,
		Burden:        contrast(own.burden, other.burden, Better, Worse),
		AlertsPerDay:  contrast(own.alerts, other.alerts, Better, Worse),
		AUROCSameHour: contrast(own.sameHour, other.sameHour, Worse, Better),
	}
}

// standing says on which side of a value an interval lies. Resamples of a handful of cases vary too
// little to tell.
func standing(e Estimate, value Number, below, above Standing, septicPatients int) Standing {
	switch {
	case !e.Lo.Known() && !e.Hi.Known() || septicPatients < MinPatients:
		return Untested
	case e.Hi < value:
		return below
	case e.Lo > value:
		return above
	}
	return Unclear
}

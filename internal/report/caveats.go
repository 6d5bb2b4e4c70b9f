package report

import (
	"fmt"

	"github.com/forewarn/forewarn/internal/eval"
)

// leaderCaveats each give a reason not to take a site's leader at face value, or nothing.
var leaderCaveats = []func(*siteView) string{
	(*siteView).seenStays, (*siteView).clockReading, (*siteView).unreachedTarget, (*siteView).ties,
	(*siteView).clockOnlyGain, (*siteView).shortThreshold, (*siteView).doubtfulTimetable,
}

// caveats is what a reader must know before acting on a site's ranking.
func (s *siteView) caveats() []string {
	var caveats []string
	for _, audit := range s.Figures.Audits {
		if audit.Name == eval.AuditEvents && audit.Verdict != eval.Pass {
			caveats = append(caveats, audit.Finding)
		}
	}
	if s.Figures.Resamples == 0 {
		caveats = append(caveats, "The study asks for no intervals, so any difference here may be chance.")
	}
	if s.leader != nil {
		for _, caveat := range leaderCaveats {
			caveats = append(caveats, caveat(s))
		}
	}
	return filtered(caveats, func(caveat string) bool { return caveat != "" })
}

// runnerUp names the best system that passes a test, which predicate puts into words.
func (s *siteView) runnerUp(predicate string, test func(*entry) bool) string {
	next := first(s.candidates(), test)
	if next == nil {
		return ""
	}
	return fmt.Sprintf(" The best system that %s is %s, at %s false alerts per patient-day.", predicate, next.spoken(), asRate.text(next.Burden.Burden.Value))
}

func (s *siteView) seenStays() string {
	switch {
	case s.leader.inSample:
		return s.leader.Name + " is judged in-sample, on stays that it was trained on: expect worse on new patients." +
			s.runnerUp("never saw them", func(e *entry) bool { return !e.inSample && !e.OverlapUnknown })
	case s.leader.OverlapUnknown:
		return s.leader.Name + " is a saved model whose training stays are not known here. If any of these stays were among them, its figures are too good."
	}
	return ""
}

func (s *siteView) clockReading() string {
	if !s.leader.card.ReadsClock {
		return ""
	}
	return s.leader.Name + " reads the time since admission, which can win without any sign of illness." +
		s.runnerUp("does not", func(e *entry) bool { return !e.card.ReadsClock })
}

func (s *siteView) unreachedTarget() string {
	if !s.leader.Burden.LeansOnAlwaysOn {
		return ""
	}
	return "No threshold of " + s.leader.spoken() + " reaches the target short of alerting on everyone, so its figure leans on that point."
}

func (s *siteView) ties() string {
	tied := filtered(s.ranked, func(e *entry) bool {
		c := e.Against(s.leader.Name)
		return c != nil && isUnclear(c.Burden)
	})
	if len(tied) == 0 {
		return ""
	}
	return fmt.Sprintf("The data cannot tell %s from %s: the interval includes no difference.", s.leader.spoken(), listed(mapped(tied, (*entry).spoken)))
}

// clockOnlyGain notes a clear gain in burden that same-hour AUROC does not bear out.
func (s *siteView) clockOnlyGain() string {
	c := s.leader.Against(eval.NEWS2)
	if c == nil || c.Burden.Standing != eval.Better || c.AUROCSameHour.Standing == eval.Better {
		return ""
	}
	return fmt.Sprintf("The gain over NEWS2 may come from timing alone: among patients at the same hour of their stays, AUROC differs by %s.",
		asArea.withSign().phrase(c.AUROCSameHour.Difference))
}

func (s *siteView) shortThreshold() string {
	outcome, short := s.frozenOutcome()
	switch {
	case !short:
		return ""
	case s.leader.Burden.LeansOnAlwaysOn:
		return outcome
	}
	return outcome + " Reaching " + target(s.study) + " here takes a lower threshold."
}

func (s *siteView) doubtfulTimetable() string {
	switch timetable := s.system(eval.Timetable); {
	case timetable == nil:
	case timetable.IsBlankTimetable():
		return "No timetable could be made, since the stays that it is fitted on have no onset. A gain may thus come from timing alone."
	case timetable.inSample && timetable.Rank < s.leader.Rank:
		return "The timetable was fitted on these same stays, which flatters it, the more so the fewer they are."
	}
	return ""
}

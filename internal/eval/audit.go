package eval

import (
	"fmt"
	"math"
)

// Limits of the audits. docs/method.md lists them too.
const (
	fewCases, enoughCases          = 30, 100
	notableShare, overwhelmedShare = 0.2, 0.5
	notableOnsetGap                = 0.1
	notableUnscored                = 0.05
)

func auditEvents(septic, patients int) Audit {
	a := Audit{Name: AuditEvents, Title: "Enough cases", Value: Plain(float64(septic))}
	switch {
	case patients == 0:
		a.Verdict, a.Finding = Fail, "No stay has an onset, so detection, lead time and discrimination cannot be computed. Alert rates can."
	case patients < fewCases:
		a.Verdict, a.Finding = Fail, fmt.Sprintf("Patients with an onset: %d. That is too few to conclude, and intervals may be too narrow.", patients)
	case patients < enoughCases:
		a.Verdict, a.Finding = Caution, fmt.Sprintf("%d patients have an onset. With fewer than %d, only large differences show.", patients, enoughCases)
	default:
		a.Verdict, a.Finding = Pass, fmt.Sprintf("%d patients have an onset, enough to compare systems.", patients)
	}
	return a
}

// AuditArrivals judges how many of a site's cases began too early to be warned of: those excluded
// for it, and those among the included septic stays that are labelled from their first row.
func AuditArrivals(excluded, kept, septic int) Audit {
	share := ratio(int64(excluded+kept), int64(excluded+septic))
	a := Audit{Name: AuditOnArrival, Title: "Cases present on arrival", Value: Plain(share), Verdict: Pass}
	a.Finding = fmt.Sprintf("%d of %d cases (%s) were present on arrival.", excluded+kept, excluded+septic, percent(Number(share)))
	switch {
	case math.IsNaN(share):
		a.Verdict, a.Finding = Unknown, "No stay has an onset."
	case kept > 0:
		a.Verdict = graded(Round(ratio(int64(kept), int64(septic))), 0, overwhelmedShare)
		a.Finding += fmt.Sprintf(" The figures keep %d of them, whose true onset is not known.", kept)
	case excluded > 0:
		a.Verdict = graded(a.Value.Value, overwhelmedShare, None())
		a.Finding += " They cannot be warned of, and are left out of every figure."
	}
	return a
}

func graded(value, caution, fail Number) Verdict {
	switch {
	case !value.Known():
		return Unknown
	case value >= fail:
		return Fail
	case value >= caution:
		return Caution
	}
	return Pass
}

func auditSystem(site *Site, system *System, parts *assessed) []Audit {
	chance := AlwaysOn
	if random, always := site.System(Random), site.System(AlwaysOn); random != nil && (always == nil || random.Rank < always.Rank) {
		chance = Random
	}
	audits := []Audit{
		auditBaseline(AuditChance, "Beats chance", chance, system),
		auditBaseline(AuditTimetable, "Beats a timetable", Timetable, system),
		auditSameHour(system.AUROCSameHour, parts.SepticPatients),
		auditFirstRow(parts.FirstRow),
		auditOnsetTime(parts.OnsetGap, parts.LateOnset, system.Frozen != nil),
	}
	if system.Unscored > 0 {
		a := Audit{AuditUnscored, "Hours without a score", graded(system.Unscored, notableUnscored, overwhelmedShare), Plain(float64(system.Unscored)), ""}
		a.Finding = percent(system.Unscored) + " of hours have no score, and cannot alert."
		if system.Burden.LeansOnAlwaysOn {
			a.Verdict = Fail
			a.Finding += " No threshold reaches the target, so the burden assumes screening everyone part of the time."
		}
		audits = append(audits, a)
	}
	return audits
}

// judgeGain passes a gain only if its interval shows it, and fails where not even the estimate does.
func judgeGain(standing Standing, ahead bool) (Verdict, string) {
	switch {
	case standing == Better:
		return Pass, ""
	case !ahead:
		return Fail, " That is no gain."
	case standing == Untested:
		return Unknown, " Whether that is a gain cannot be tested."
	}
	return Caution, " The interval includes no gain."
}

func auditBaseline(name, title, baseline string, system *System) Audit {
	a := Audit{name, title, Unknown, unknown(), "Its burden cannot be compared with that of " + baseline + "."}
	if c := system.Against(baseline); c != nil && c.Burden.Ratio.Value.Known() {
		a.Value = c.Burden.Ratio
		a.Verdict, a.Finding = judgeGain(c.Burden.Standing, a.Value.Value < 1)
		a.Finding = fmt.Sprintf("At the target it costs %s times the false alerts of %s.%s", spell(a.Value, twoDecimals), baseline, a.Finding)
	}
	return a
}

func auditSameHour(auroc Estimate, septicPatients int) Audit {
	a := Audit{AuditSameHour, "Reads more than the clock", Unknown, auroc, "No two stays at the same hour differ in their label."}
	if auroc.Value.Known() {
		a.Verdict, a.Finding = judgeGain(standing(auroc, 0.5, Worse, Better, septicPatients), auroc.Value > 0.5)
		a.Finding = fmt.Sprintf("Among patients at the same hour of their stay its AUROC is %s, where any timetable has 0.50.%s", spell(auroc, twoDecimals), a.Finding)
	}
	return a
}

func auditFirstRow(share Estimate) Audit {
	a := Audit{AuditFirstRow, "Alerts on arrival", graded(share.Value, notableShare, overwhelmedShare), share, "There is no detection at a frozen threshold."}
	if share.Value.Known() {
		a.Finding = spell(share, percent) + " of detections come from an alert in the stay's first hour."
	}
	if a.Verdict == Caution || a.Verdict == Fail {
		a.Finding += " Their lead time is the time since admission, so rely on timely detection."
	}
	return a
}

func auditOnsetTime(gap Estimate, late int, frozen bool) Audit {
	a := Audit{AuditOnsetTime, "Early and late onsets", Unknown, gap, "Too few cases to compare early and late onsets at a frozen threshold."}
	if !frozen {
		a.Finding = "No threshold could be frozen at which to compare early and late onsets."
	}
	if !gap.Value.Known() {
		return a
	}
	points := func(n Number) string { return fmt.Sprintf("%+d", int(math.Round(100*float64(n)))) }
	a.Finding = fmt.Sprintf("Timely detection of onsets from hour %d on differs from that of earlier ones by %s points.", late, spell(gap, points))
	switch {
	case math.Abs(float64(gap.Value)) < notableOnsetGap:
		a.Verdict = Pass
	case gap.Lo > 0 || gap.Hi < 0:
		a.Verdict = Caution
		a.Finding += " A unit with other onset times will see another detection."
	default:
		a.Finding += " That may be chance."
	}
	return a
}

func twoDecimals(n Number) string { return fmt.Sprintf("%.2f", n) }

func percent(n Number) string {
	if n > 0 && n < 0.005 {
		return "under 1%"
	}
	return fmt.Sprintf("%.0f%%", 100*n)
}

func spell(e Estimate, format func(Number) string) string {
	if !e.HasInterval() {
		return format(e.Value)
	}
	return fmt.Sprintf("%s (%s to %s)", format(e.Value), format(e.Lo), format(e.Hi))
}

package eval

import (
	"math"
	"slices"
)

// System finds a system by name, or returns nil.
func (s *Site) System(name string) *System {
	for i := range s.Systems {
		if s.Systems[i].Name == name {
			return &s.Systems[i]
		}
	}
	return nil
}

// Against finds the comparison with another system, or returns nil.
func (s *System) Against(name string) *Comparison {
	for i := range s.Comparisons {
		if s.Comparisons[i].Against == name {
			return &s.Comparisons[i]
		}
	}
	return nil
}

// PointColumns names the figures of Point.Columns.
var PointColumns = []string{
	"detection", "median_lead_h", "false_episodes_per_day", "timely_detection",
	"false_alerts_per_day", "alerts_per_day", "time_in_alert", "utility",
}

// Columns lists the point's eight main figures.
func (p *Point) Columns() []Estimate {
	return []Estimate{
		p.Detection, p.MedianLeadH, p.FalseEpisodesPerDay, p.TimelyDetection,
		p.FalseAlertsPerDay, p.AlertsPerDay, p.TimeInAlert, p.Utility,
	}
}

// FigureNames lists what System.Figure knows. The PointColumns are taken at the frozen threshold.
var FigureNames = slices.Concat(PointColumns, []string{
	"alerts_per_case", "auroc", "auroc_same_hour", "auroc_before_onset", "auprc", "best_utility",
	"burden_at_60", "burden_at_80", "burden_at_90", "burden_at_target",
	"calibration_slope", "calibration_intercept", "brier",
})

// Figure looks a figure up by name. It reports false if there is none, or it could not be computed.
func (s *System) Figure(name string) (Estimate, bool) {
	figures := map[string]Estimate{
		"auroc": s.AUROC, "auroc_same_hour": s.AUROCSameHour, "auroc_before_onset": s.AUROCBeforeOnset,
		"auprc": s.AUPRC, "best_utility": s.BestUtility, "burden_at_target": s.Burden.Burden,
	}
	for _, match := range s.Matched {
		figures["burden_at_"+decimal(math.Round(100*match.Detection))] = match.Burden
	}
	if s.Frozen != nil {
		for i, figure := range s.Frozen.Point.Columns() {
			figures[PointColumns[i]] = figure
		}
		figures["alerts_per_case"] = s.Frozen.Point.AlertsPerCase
	}
	if c := s.Calibration; c != nil {
		figures["calibration_slope"], figures["calibration_intercept"], figures["brier"] = c.Slope, c.Intercept, c.Brier
	}
	figure, found := figures[name]
	if !found {
		return unknown(), false
	}
	return figure, figure.Value.Known()
}

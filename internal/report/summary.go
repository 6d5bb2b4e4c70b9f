package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/forewarn/forewarn/internal/report/page"
)

// Summary writes a short ranked table per site, then the gates, for a terminal.
func Summary(w io.Writer, results *Results) error {
	v := newView(results)
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(mapped(cells, forTerminal), "\t")) } // cannot fail: it is all in memory

	line(fmt.Sprintf("Each system is set, with hindsight, to catch %s of cases in the %d h before onset.", target(&v.Study), v.Study.Window))
	for _, site := range v.sites {
		line()
		line(fmt.Sprintf("%s: %s (%s)", site.Name, site.size(), site.judgedOn()))
		site.summarise(line)
	}
	if len(v.Gates) > 0 {
		line()
		line(sentenceCase(gateVerdict(v.Gates).Text) + ".")
		for _, g := range failed(v.Gates) {
			line(fmt.Sprintf("  %s: %s of %s is %s, and must be %s.", g.Site, g.Figure, g.subject(), g.value(), g.limit()))
		}
	}
	if len(v.Absent) > 0 {
		line()
		line("This run is incomplete. " + absentWarning(v.Absent))
	}
	if v.Study.Synthetic {
		line()
		line("Synthetic data. " + syntheticWarning)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for row := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(row, " \n")); err != nil {
			return err
		}
	}
	return nil
}

func (s *siteView) summarise(line func(cells ...string)) {
	load := fmt.Sprintf("alerts/shift (%s)", counted(s.study.Beds, "bed"))
	if !s.canRank() {
		line("  " + s.obstacle())
		if frozen := s.frozen(); len(frozen) > 0 {
			line("  system", "threshold", "false alerts/patient-day", load)
			for _, e := range frozen {
				p := &e.Frozen.Point
				line("  "+e.Name, scoreText(e.Frozen.Threshold.Value), asRate.phrase(p.FalseAlertsPerDay), asTenths.text(s.perShift(p.AlertsPerDay).Value))
			}
		} else if s.hasFigures() {
			line("  operating_points.csv has the alerts at each threshold.")
		}
		return
	}
	line("  system", "false alerts/patient-day", load, "same-hour AUROC", "")
	for _, e := range s.ranked {
		remarks := e.tags()
		if e.Baseline {
			remarks = append(remarks, "baseline")
		} else if standing := s.againstBaselines(e); standing.Tone == page.Bad || standing.Tone == page.Caution {
			remarks = append(remarks, standing.Text)
		}
		line("  "+e.Name, asRate.phrase(e.Burden.Burden), asTenths.text(s.perShift(e.Burden.AlertsPerDay).Value),
			asArea.text(e.AUROCSameHour.Value), strings.Join(remarks, ", "))
	}
	for _, caveat := range s.caveats() {
		line("  Note: " + caveat)
	}
}

// forTerminal keeps a user's text from steering the terminal or breaking a line.
func forTerminal(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsGraphic(r) {
			return r
		}
		return '?'
	}, text)
}

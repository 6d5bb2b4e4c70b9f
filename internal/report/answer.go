package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/page"
)

func (v *view) answer() []page.Block {
	cards := mapped(v.externalFirst(), func(s *siteView) page.Block {
		name := s.Name
		if s.Pooled {
			name += ": " + listed(v.Study.Train) + " together"
		}
		head := []page.Block{page.Heading(name), page.Note("%s · %s", s.size(), s.judgedOn())}
		return page.Group{Class: "card", Blocks: append(head, s.answer()...)}
	})
	terms := page.Prose("Each system is set, with hindsight, to catch <b>%s of cases in time</b>, meaning an alert in the %d h before onset. "+
		"A false alert is one for a patient who never gets %s.", target(&v.Study), v.Study.Window, v.Study.Outcome)
	if v.Study.Resamples > 0 {
		terms.Text += " Ranges are 95% intervals."
	}
	if len(cards) > 2 { // more than fit on the first screen
		return []page.Block{terms, v.overview(), page.Columns(cards...)}
	}
	return []page.Block{terms, page.Columns(cards...)}
}

func (v *view) overview() *page.Table {
	table := &page.Table{Name: "overview", Columns: page.Titles("Site", "Fewest false alerts", "False alerts|per patient-day",
		v.sites[0].loadColumn(), "False alerts|against NEWS2", "Against the baselines")}
	for _, s := range v.externalFirst() {
		site, e := page.Cell{Text: s.Name, Detail: s.size()}, s.leader
		if e == nil || s.tooFewCases() {
			table.Add(site, page.Text("cannot be told"), page.Cell{}, page.Cell{}, page.Cell{}, page.Cell{})
			continue
		}
		table.Add(site, e.nameCell(), e.matchedCell(e.Burden), asTenths.ranged(s.perShift(e.Burden.AlertsPerDay)), e.againstNEWS2(), s.againstBaselines(e))
	}
	return table
}

func (s *siteView) tooFewCases() bool {
	return slices.ContainsFunc(s.Figures.Audits, func(a eval.Audit) bool { return a.Name == eval.AuditEvents && a.Verdict == eval.Fail })
}

func (s *siteView) answer() []page.Block {
	if !s.canRank() {
		blocks := []page.Block{page.Lead("<b>The systems cannot be ranked here.</b>"), s.obstacleNotice()}
		if s.hasFigures() {
			blocks = append(blocks, page.Prose(`<a href="#compare">The comparison</a> and <a href="#explorer">the explorer</a> give what can be computed.`))
		}
		return blocks
	}
	blocks := []page.Block{page.Lead("The study has only baselines.")}
	if s.leader != nil && s.tooFewCases() {
		blocks = []page.Block{page.Lead("<b>There are too few cases to name a best system.</b> The figures below may be chance."), s.yardstickTable()}
	} else if s.leader != nil {
		blocks = []page.Block{s.verdict(), s.cost(), s.yardstickTable()}
	}
	for _, caveat := range s.caveats() {
		blocks = append(blocks, page.Notice{Tone: page.Caution, Text: page.Textf("%s", caveat)})
	}
	caption := page.Textf("Up and to the left is better. The chance line is screening patients picked by lot. %s", s.bandNote(s.featured()))
	return append(blocks, &page.Figure{
		Name: "headline_" + s.stem, Title: "Cases caught against false alerts, at every threshold", Rank: page.Essential,
		Chart: s.timelyChart(s.ranked, s.featured()), Caption: caption,
	})
}

// screening names what the baseline always-on amounts to.
func (s *siteView) screening() string {
	if s.study.Snooze == 24/shiftsPerDay {
		return "Screening everyone each shift"
	}
	return fmt.Sprintf("Screening everyone every %d h", s.study.Snooze)
}

// verdict is the answer in one sentence.
func (s *siteView) verdict() page.Paragraph {
	name := page.Textf("<b>%s</b>", s.leader.spoken())
	if s.leader.inSample {
		name += ", judged in-sample,"
	}
	if best := s.ranked[0]; best.Baseline {
		return page.Lead("<b>No system does better than %s.</b> Of the systems, %s costs the fewest false alerts.", best.spoken(), name)
	}
	claim := page.Textf("%s costs the fewest false alerts", name)
	for _, other := range s.yardsticks() {
		c := s.leader.Against(other.Name)
		if c == nil || !c.Burden.Ratio.Value.Known() {
			continue
		}
		if claim += page.Textf(": <b>%s</b> than %s", change(c.Burden.Ratio.Value), other.spoken()); isUnclear(c.Burden) {
			claim += ", though the interval includes no difference"
		}
		break
	}
	return page.Lead("%s.", claim)
}

// change puts a ratio of alerts into words.
func change(ratio eval.Number) string {
	if ratio > 1 {
		return asPercent.text(ratio-1) + " more"
	}
	return asPercent.text(1-ratio) + " fewer"
}

// cost is what the leader means for a unit's staff.
func (s *siteView) cost() page.Paragraph {
	load := s.perShift(s.leader.Burden.AlertsPerDay)
	text := page.Textf("On %s that is <b>%s alerts a shift</b>, true and false: about %s interruptions a day.",
		counted(s.study.Beds, "bed"), asTenths.text(load.Value), asCount.text(shiftsPerDay*load.Value))
	if outcome, short := s.frozenOutcome(); !short {
		text += page.Textf(" %s", outcome)
	}
	for _, e := range s.frozen() {
		if e != s.leader && e.Frozen.Basis == eval.Named {
			text += page.Textf(" %s", s.atFrozen(e))
		}
	}
	return page.Paragraph{Text: text}
}

// frozenOutcome says what the leader does at a threshold that was set without these stays, and
// whether that falls clearly short of the target.
func (s *siteView) frozenOutcome() (text string, short bool) {
	if s.leader.Frozen == nil || s.setHere(s.leader) {
		return "", false
	}
	p := &s.leader.Frozen.Point
	highest := p.TimelyDetection.Value
	if p.TimelyDetection.HasInterval() {
		highest = p.TimelyDetection.Hi
	}
	return s.atFrozen(s.leader), float64(highest) < s.study.Target
}

func (s *siteView) atFrozen(e *entry) string {
	p := &e.Frozen.Point
	return fmt.Sprintf("At the threshold %s, %s catches %s of cases, with %s alerts a shift.", s.frozenOrigin(e), e.spoken(),
		asPercent.phrase(p.TimelyDetection), asTenths.text(s.perShift(p.AlertsPerDay).Value))
}

// yardsticks is those that the site has, other than its leader.
func (s *siteView) yardsticks() []*entry {
	return filtered(mapped(yardsticks, s.system), func(e *entry) bool { return e != nil && e != s.leader && !e.IsBlankTimetable() })
}

func (s *siteView) yardstickTable() *page.Table {
	entries := append([]*entry{s.leader}, s.yardsticks()...)
	longest := slices.Max(mapped(entries, func(e *entry) eval.Number { return e.Burden.Burden.Value }))
	table := s.systemTable("answer", "", entries,
		[]string{"False alerts|per patient-day", s.loadColumn(), "Saved by|" + s.leader.Name},
		func(e *entry) []page.Cell {
			return []page.Cell{asRate.ranged(e.Burden.Burden), asTenths.ranged(s.perShift(e.Burden.AlertsPerDay)), saving(s.leader.Against(e.Name))}
		})
	for i, e := range entries {
		name := &table.Rows[i].Cells[0]
		name.Bar, table.Rows[i].Class = float64(e.Burden.Burden.Value/longest), ""
		if e.Baseline {
			name.Text, name.Tags = strings.TrimPrefix(e.spoken(), "a "), filtered(name.Tags, func(tag string) bool { return tag == tagInSample })
		}
	}
	table.Rows[0].Class = "marked"
	table.Caption = page.Textf("A timetable alerts by the hour of the stay alone. %s takes %s alerts a shift; the table scales it to the target.",
		s.screening(), asCount.text(s.perShift(s.Figures.AlwaysOn.AlertsPerDay).Value))
	if news := s.system(eval.NEWS2); news != nil && len(news.Lacking) > 0 {
		table.Caption += page.Textf(` NEWS2 <a href="#compare">lacks %d of its %d items</a> here.`, len(news.Lacking), len(news.card.Inputs))
	}
	return table
}

// saving is the share of another system's false alerts that a system does without.
func saving(c *eval.Comparison) page.Cell { return contrastCell(c, asPercent, complement) }

// contrastCell shows a ratio of false alerts, and says if its interval includes no difference.
func contrastCell(c *eval.Comparison, f format, express func(ratio eval.Estimate) eval.Estimate) page.Cell {
	if c == nil {
		return page.Cell{Number: true}
	}
	cell := f.ranged(express(c.Burden.Ratio))
	if isUnclear(c.Burden) {
		cell.Detail = "no clear difference"
	}
	return cell
}

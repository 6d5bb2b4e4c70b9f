package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report/page"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

func (v *view) methods() []page.Block {
	return []page.Block{
		v.dataMethod(), v.outcomeMethod(), v.validationMethod(),
		v.scoreMethod(),
		page.Prose("<b>Alerts.</b> An hour was high if its score was at or above the threshold. A high hour raised an alert unless one had been raised in the %d h before. "+
			"A case was caught in time if an alert came in the %d h before onset. False alerts were those in stays without %s, per 24 h of such stays. "+
			"Alerts per shift count all alerts before any onset, for 12 h on %s, all occupied.",
			v.Study.Snooze-1, v.Study.Window, v.Study.Outcome, counted(v.Study.Beds, "bed")),
		page.Prose("<b>Thresholds.</b> A rule was tried at every score that it can give, and any other score at about 200 of its percentiles. "+
			"Systems were compared by false alerts at %s of cases caught in time, interpolating linearly between thresholds. "+
			"Unless the study named one or a saved model carried one, the frozen threshold was the strictest that met this target where it was set.", target(&v.Study)),
		v.statisticsMethod(),
		page.Prose("<b>Sources.</b> Lead time against false episodes, and the model trend-logistic, follow K. Singh (Quantix Bio Labs Paper 04, 2026). " +
			"The rolling models and the figures at a probability of 0.5 follow the project leonardoalva98/senior_project. " +
			"Utility follows the PhysioNet/Computing in Cardiology Challenge 2019."),
		v.systemsTable(),
	}
}

func (v *view) dataMethod() page.Block {
	sites := mapped(v.hospitals(), func(s *siteView) string { return fmt.Sprintf("%s (%s)", s.Name, counted(s.Profile.Stays, "stay")) })
	kind, arrival := "past", fmt.Sprintf("had their onset before hour %d, which counts as on arrival", v.Study.MinOnset)
	if v.Study.Synthetic {
		kind = "simulated"
	}
	reasons := []string{"lasted under 8 h", "were still open", "had their onset more than 12 h after the record ended", arrival}
	kept := ""
	if v.Study.MinOnset <= 0 {
		reasons, kept = reasons[:3], " Stays with "+v.Study.Outcome+" on arrival were kept."
	}
	return page.Prose("<b>Data.</b> The study used %s stays at %s, as one row per hour. Impossible values were set to missing. Stays were excluded if they %s, or %s.%s "+
		"Hours later than 6 h after onset were dropped.",
		kind, listed(sites), strings.Join(reasons[:len(reasons)-1], ", "), reasons[len(reasons)-1], kept)
}

func (v *view) outcomeMethod() page.Block {
	origins := mapped(v.hospitals(), func(s *siteView) string { return s.Findings.Onsets })
	if len(distinct(origins)) > 1 {
		origins = mapped(v.hospitals(), func(s *siteView) string { return "At " + s.Name + ": " + s.Findings.Onsets })
	}
	return page.Prose("<b>Outcome.</b> The outcome was the onset of %s, as each site's data gives it. %s For hourly figures and for training, an hour was positive from %d h before onset.",
		v.Study.Outcome, strings.Join(distinct(origins), " "), icu.LabelLead)
}

var gapMethods = map[string]string{
	system.KindRule:     "A rule gave 0 points for an item not yet measured.",
	system.KindLogistic: "Logistic models filled gaps with medians of the training stays.",
	system.KindTrees:    "Trees kept gaps as missing.",
	system.KindOutside:  "Outside scores were taken as given: what they drew on, and which patients they were trained on, could not be checked.",
}

func (v *view) scoreMethod() page.Block {
	gaps := distinct(mapped(filtered(v.Systems, func(c system.Card) bool { return !c.Baseline }), func(c system.Card) string { return gapMethods[c.Kind] }))
	return page.Prose("<b>Scores.</b> A score computed here used only what was known by the end of its hour, and never a label. Readings were carried forward within a stay. "+
		"%s No model was updated after it had been judged.", strings.Join(gaps, " "))
}

var validationMethods = map[study.Validation]string{
	study.Holdout:         "A fifth of the patients there, drawn by a seeded hash, were kept from training and judged.",
	study.CrossValidation: "Stays there were judged by 5-fold cross-validation, split by patient; other sites got a model trained on all of them.",
	study.LeaveOneSiteOut: "Each of these was judged by a model trained at the others.",
	study.InSample:        "Stays there were judged by models that had been trained on them, so those figures are in-sample and too good.",
}

func (v *view) validationMethod() page.Block {
	if len(v.Study.Train) == 0 {
		return page.Prose("<b>Validation.</b> No site trained a model, and all included stays were judged. " +
			"Thresholds and the timetable came from the first site, so its figures have the benefit of hindsight.")
	}
	text := page.Textf("<b>Validation.</b> Models and thresholds came from %s. %s", listed(v.Study.Train), validationMethods[v.Study.Validation])
	if external := filtered(v.hospitals(), func(s *siteView) bool { return s.Judged == External }); len(external) > 0 {
		text += page.Textf(" Stays at %s were used only for evaluation.", listed(mapped(external, func(s *siteView) string { return s.Name })))
	}
	return page.Paragraph{Text: text + " All systems were judged on the same stays."}
}

func (v *view) statisticsMethod() page.Block {
	intervals := "No intervals were computed."
	if v.Study.Resamples > 0 {
		intervals = fmt.Sprintf("Intervals are 95%% percentile intervals from %s of patients (a Poisson bootstrap, seed %d), the same for every system, "+
			"so that differences and ratios are paired. They leave out the variation that training a model again would add, "+
			"and are not adjusted for the number of comparisons.", counted(v.Study.Resamples, "resample"), v.Study.Seed)
	}
	return page.Prose("<b>Statistics.</b> AUROC, AUPRC, calibration and net benefit pool all hours; same-hour AUROC uses only pairs of hours equally far into their stays. "+
		"%s Subgroups of fewer than %d patients are withheld.", intervals, eval.MinPatients)
}

func (v *view) systemsTable() *page.Table {
	table := &page.Table{
		Name: "systems", Title: "The systems", Columns: page.Titles("System", "Kind", "What it is"),
		Caption: "Each is saved in full in <code>models/</code>.",
	}
	for _, card := range v.Systems {
		pen := v.pens[card.Name]
		name := page.Cell{Text: card.Name, Pen: &pen}
		if card.ReadsClock {
			name.Tags = []string{tagClock}
		}
		settings := mapped(card.Settings, func(s system.Setting) string { return s.Name + ": " + s.Value })
		if card.ScoreColumn != "" {
			settings = slices.Insert(settings, 0, "column: "+card.ScoreColumn)
		}
		table.Add(name, page.Text(card.Kind), page.Cell{Text: card.Description, Detail: strings.Join(settings, ", ")})
	}
	return table
}

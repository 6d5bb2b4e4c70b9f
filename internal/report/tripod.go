package report

import (
	"slices"

	"github.com/forewarn/forewarn/internal/report/page"
)

// tripodItems follows the numbering of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378), in our
// own words. An item without a section is wholly the authors'; one with both is partly theirs.
var tripodItems = []struct{ number, topic, section, authors string }{
	{"1", "A title that names the kind of study, the patients and the outcome", "", ""},
	{"2", "Abstract", "answer", "the text"},
	{"3a", "Clinical background and existing models", "", ""},
	{"3b", "Who the model is for, and who will use it", "", ""},
	{"3c", "Known health inequalities", "", ""},
	{"4", "Aims", "", ""},
	{"5a", "Where the data came from", "data", "why these data, and whom they represent"},
	{"5b", "When the data were collected", "", ""},
	{"6a", "Setting and centres", "patients", "each centre's place and kind"},
	{"6b", "Who was eligible", "methods", "how stays were chosen for export"},
	{"6c", "Treatment given", "", ""},
	{"7", "Cleaning and checking the data", "data", ""},
	{"8a", "The outcome and its time horizon", "methods", "the clinical definition of onset"},
	{"8b", "Who assessed the outcome", "", ""},
	{"8c", "Blinding of that assessment", "", ""},
	{"9a", "How predictors were chosen", "methods", "the reasons"},
	{"9b", "What each predictor is", "patients", "how each was measured"},
	{"9c", "Who assessed subjective predictors", "", ""},
	{"10", "Why this many patients", "audits", "the justification"},
	{"11", "Missing values", "methods", ""},
	{"12a", "How the data were divided", "methods", ""},
	{"12b", "How predictors were transformed", "methods", ""},
	{"12c", "Model type, tuning and internal validation", "methods", ""},
	{"12d", "Differences between centres: method", "transport", ""},
	{"12e", "Measures of performance", "methods", ""},
	{"12f", "Updating after evaluation: method", "methods", ""},
	{"12g", "How predictions were computed", "methods", ""},
	{"13", "Class imbalance", "methods", "the reasons"},
	{"14", "Fairness", "subgroups", "any steps taken"},
	{"15", "What the model puts out, and its thresholds", "methods", ""},
	{"16", "Training data against evaluation data", "transport", "differences in setting and definitions"},
	{"17", "Ethical approval and consent", "", ""},
	{"18a", "Funding", "", ""},
	{"18b", "Conflicts of interest", "", ""},
	{"18c", "Protocol", "", ""},
	{"18d", "Registration", "", ""},
	{"18e", "Access to the data", "", ""},
	{"18f", "Access to the code", "methods", "the study file and the program's version"},
	{"19", "Involvement of patients and the public", "", ""},
	{"20a", "Flow of patients", "patients", ""},
	{"20b", "Characteristics of patients", "patients", "dates and treatments"},
	{"20c", "Predictors compared with the training data", "transport", ""},
	{"21", "Patients and events in each analysis", "patients", ""},
	{"22", "The full model", "methods", "terms of access"},
	{"23a", "Performance with intervals, overall and in subgroups", "compare", ""},
	{"23b", "Differences between centres: results", "transport", ""},
	{"24", "Updating after evaluation: results", "methods", ""},
	{"25", "Interpretation", "", ""},
	{"26", "Limitations", "audits", "the discussion"},
	{"27a", "Poor or absent inputs in practice", "", ""},
	{"27b", "What users must do and know", "", ""},
	{"27c", "Further research", "", ""},
}

// tripodTable links each item to its section, if this report has that section.
func tripodTable(sections []page.Section) *page.Table {
	table := &page.Table{
		Name: "tripod-ai", Columns: page.Titles("Item", "Topic", "In this report", "The authors must supply"),
		Caption: "Topics are paraphrased from the TRIPOD+AI statement (Collins et al., BMJ 2024;385:e078378). " +
			"Submit the official checklist with a manuscript.",
	}
	for _, item := range tripodItems {
		place, authors := page.Text(""), "all of it"
		if i := slices.IndexFunc(sections, func(s page.Section) bool { return s.ID == item.section }); i >= 0 {
			place, authors = page.Cell{Text: sections[i].Name, Link: "#" + item.section}, item.authors
		}
		table.Add(page.Text(item.number), page.Text(item.topic), place, page.Text(authors))
	}
	return table
}

func tripodSection(earlier []page.Section) page.Section {
	return page.Section{ID: "tripod", Name: "TRIPOD+AI", Title: "For a manuscript: TRIPOD+AI", Blocks: []page.Block{
		page.Prose("Journals ask for these items in a study of prediction models. This report covers some; the rest only the authors know."),
		page.Fold{Summary: "The checklist, item by item", Print: true, Blocks: []page.Block{tripodTable(earlier)}},
	}}
}

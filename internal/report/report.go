// Package report turns a study's results into pages, figures and tables. It computes no statistic,
// and the same results always give the same bytes.
package report

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/report/page"
	"github.com/forewarn/forewarn/internal/study"
)

// sections is the report, in order. A section without blocks is left out.
var sections = []struct {
	id, name, title string
	blocks          func(*view) []page.Block
}{
	{"answer", "The answer", "Which system costs the fewest false alerts?", (*view).answer},
	{"gates", "Gates", "Were the study's limits kept?", (*view).gates},
	{"drop", "New stays", "How did the newest stays go?", (*view).newStays},
	{"compare", "All systems", "How do all the systems compare?", (*view).compare},
	{"explorer", "Explorer", "What would another threshold give?", (*view).explorer},
	{"audits", "Audits", "Can the figures be taken at face value?", (*view).audits},
	{"transport", "Between sites", "Does it carry over to another site?", (*view).transport},
	{"subgroups", "Subgroups", "Does it work as well for everyone?", (*view).subgroups},
	{"timing", "Timing", "How early is the first warning?", (*view).timing},
	{"lead-time", "Published measures", "What do the published measures say?", (*view).leadTime},
	{"accuracy", "Accuracy", "Discrimination and calibration", (*view).accuracy},
	{"drivers", "Drivers", "What drives each score?", (*view).drivers},
	{"patients", "Patients", "Who was studied?", (*view).patients},
	{"data", "Data checks", "What did the data hold?", (*view).dataChecks},
	{"methods", "Methods", "Methods", (*view).methods},
}

const disclaimer page.Markup = "Made by forewarn, for research and evaluation. It is not a medical device, " +
	"and figures from past records do not show that acting on alerts helps patients."

// Render makes the files of the output folder, by their slash paths: report.html,
// operating_points.csv, summary.csv, results.json, figures/*.svg and tables/*.csv.
func Render(ctx context.Context, results *Results) (map[string][]byte, error) {
	v := newView(results)
	var files map[string][]byte
	outputs := []struct {
		name   string
		render func() ([]byte, error)
	}{
		{"report.html", func() (html []byte, err error) {
			html, files, err = v.page().Render(ctx)
			return html, err
		}},
		{"results.json", v.resultsJSON},
		{"operating_points.csv", v.pointsCSV},
		{"summary.csv", v.summaryCSV},
	}
	contents := make([][]byte, len(outputs))
	err := parallel.For(ctx, len(outputs), func(i int) (err error) {
		if contents[i], err = outputs[i].render(); err != nil {
			return fmt.Errorf("%s: %w", outputs[i].name, err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, output := range outputs {
		files[output.name] = contents[i]
	}
	return files, nil
}

func (v *view) resultsJSON() ([]byte, error) {
	stamped := *v.Results
	stamped.Format = Format
	text, err := json.Marshal(stamped)
	return append(text, '\n'), err
}

func (v *view) page() *page.Page {
	document := &page.Page{
		Title: "Early warning of " + v.Study.Outcome,
		Subtitle: page.Textf("What each system catches, how early, and at what cost in alerts. %s, %s.",
			counted(len(v.Systems), "system"), counted(len(v.hospitals()), "site")),
		Notices: v.notices(),
		Footer: "Each figure is also a file in <code>figures/</code>, and each table in <code>tables/</code>. " +
			"This page holds no patient's identity or values. " + disclaimer,
	}
	if v.Study.Name != study.Default().Name {
		document.Title += ": " + v.Study.Name
	}
	for _, section := range sections {
		if blocks := section.blocks(v); len(blocks) > 0 {
			document.Sections = append(document.Sections, page.Section{ID: section.id, Name: section.name, Title: section.title, Blocks: blocks})
		}
	}
	document.Sections = append(document.Sections, tripodSection(document.Sections))
	return document
}

const syntheticWarning = "The patients were simulated, so no figure here says anything about a real hospital or system."

func absentWarning(absent []string) string {
	return "It leaves out " + listed(absent) + ", which did not answer in the time that the study allows."
}

// warnings are what changes how a whole page must be read.
func warnings(synthetic bool, absent []string) []page.Block {
	var notices []page.Block
	if synthetic {
		notices = append(notices, page.Notice{Tone: page.Caution, Text: page.Textf("<b>Synthetic data.</b> %s", syntheticWarning)})
	}
	if len(absent) > 0 {
		notices = append(notices, page.Notice{Tone: page.Caution, Text: page.Textf("<b>This run is incomplete.</b> %s", absentWarning(absent))})
	}
	return notices
}

func (v *view) notices() []page.Block {
	notices := warnings(v.Study.Synthetic, v.Absent)
	if len(v.Gates) > 0 {
		verdict := gateVerdict(v.Gates)
		notices = append(notices, page.Notice{Tone: verdict.Tone, Text: page.Textf(`<b>%s.</b> <a href="#gates">See the gates.</a>`, verdict.Text)})
	}
	return notices
}

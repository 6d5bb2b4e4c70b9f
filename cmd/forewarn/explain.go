package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/report"
)

func explainCommand() *cobra.Command {
	var (
		flags     applyFlags
		stay, out string
	)
	command := &cobra.Command{
		Use:     "explain MODEL DATA --stay ID --out FILE.html",
		Short:   "Show one stay: its vitals, score and alerts, and what drove each hour",
		Long:    "Write a page about one stay. The page is patient data.\n\n" + applyHelp,
		Example: "  forewarn explain news2 training_setB/ --stay p100013 --out stay.html",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, arguments []string) error {
			if !slices.Contains([]string{".html", ".htm"}, filepath.Ext(out)) {
				return fault.Inputf("--out must name an .html file")
			}
			a, err := flags.resolve(command, arguments[0], arguments[1])
			if err != nil {
				return err
			}
			page, err := a.explain(command.Context(), stay)
			if err != nil {
				return err
			}
			if err := os.MkdirAll(filepath.Dir(out), 0o700); err != nil {
				return err
			}
			if err := os.WriteFile(out, page, 0o600); err != nil {
				return err
			}
			say("Page: %s\n", out)
			return nil
		},
	}
	flags.addTo(command)
	command.Flags().StringVar(&stay, "stay", "", "the stay's `id`")
	command.Flags().StringVar(&out, "out", "", "the `file` for the page")
	cobra.CheckErr(command.MarkFlagRequired("stay"))
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}

func (a *application) explain(ctx context.Context, id string) ([]byte, error) {
	var (
		one     *icu.Cohort
		example string
	)
	quality, err := a.read(ctx, func(cohort *icu.Cohort) error {
		for i, stay := range cohort.Stays {
			if example = stay.ID; ingest.CanonicalID(stay.ID) == ingest.CanonicalID(id) && (one == nil || stay.ID == id) {
				one = cohort.Take(cohort.Stays[i : i+1])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if one == nil {
		return nil, fault.Place{File: a.site.Data}.Errorf("there is no stay %q. Give --stay an id such as %q", id, example)
	}
	rows := make([]int, one.Rows())
	for t := range rows {
		rows[t] = t
	}
	page := report.StayPage{
		Cohort: one, Variables: a.request.Variables, Card: a.model.Card(), Scores: a.model.Score(one),
		Threshold: a.frozen, Explanation: a.model.Explain(one, rows), Outcome: a.study.Outcome,
		Labelled: quality.Labelled, OnArrival: quality.LabelColumn != "" && one.Stays[0].Septic && one.Stays[0].Onset <= quality.LabelLead,
	}
	if a.frozen != nil {
		page.Alerts = a.policy().Fire(page.Scores, a.frozen.Threshold.Value)
	}
	return report.RenderStay(page)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check STUDY.yaml | DATA...",
		Short: "Read the data and say what was found, without training",
		Long:  "Read the data and say what was found, without training.\nFor an export that it does not know, it prints a study file to start from.",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			s, err := loadStudy(command.Context(), arguments)
			if err != nil {
				return err
			}
			return check(command.Context(), s)
		},
	}
}

func check(ctx context.Context, s *study.Study) error {
	saved, err := sitedata.ReadSavedModels(ctx, &s.Science)
	if err != nil {
		return err
	}
	var stays [][]icu.Stay
	for i := range s.Sites {
		site := &s.Sites[i]
		if site.TaskQueue != "" {
			say("Site %s is read by its own worker. Check it there.\n\n", site.Name)
			continue
		}
		census, err := sitedata.TakeCensus(ctx, s, site, saved)
		if errors.Is(err, ingest.ErrUnknownFormat) {
			if starter, err := ingest.Starter(ctx, sitedata.NewStorage(site.Access, nil), site.Data); err == nil {
				say("%s", starter)
			}
		}
		if err != nil {
			return err
		}
		var text strings.Builder
		if err := census.Print(&text); err != nil {
			return err
		}
		say("Site %s: %s\n%s\n", site.Name, site.Data, text.String())
		if err := census.Verdict(); err != nil {
			return fmt.Errorf("site %s: %w", site.Name, err)
		}
		stays = append(stays, census.Included)
	}
	return sitedata.RefuseLeakage(&s.Science, stays)
}

package sitedata

import (
	"context"
	"path/filepath"

	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// AdoptOffer makes a study that names no systems judge the score that its first site's export is
// about, if it is such an export. Those hold scores and no readings, so the default set has no use.
func AdoptOffer(ctx context.Context, s *study.Study) error {
	site := &s.Sites[0]
	settings, _ := filepath.Glob(filepath.Join(site.Data, "*config.yml")) // spares other sites a listing
	if !s.HasDefaultSystems || site.TaskQueue != "" || site.Format != "seismometer" && len(settings) == 0 {
		return nil
	}
	request, err := Request(s, site, nil)
	if err != nil {
		return err
	}
	request.Unlabelled = true
	source, err := ingest.Survey(ctx, NewStorage(site.Access, nil), request)
	if err != nil || source.Offer == nil {
		return err
	}
	// Seismometer's thresholds are probabilities, so a score on another scale is refused until declared.
	own := study.System{Name: source.Offer.Column, Column: source.Offer.Column, Thresholds: source.Offer.Thresholds}
	own.Scale = new("probability")
	s.Systems, s.Train = append([]study.System{own}, system.Baselines()...), nil
	return nil
}

package activities

import (
	"bytes"
	"context"
	"errors"
	"path"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/predictions"
	"github.com/forewarn/forewarn/internal/report"
)

var (
	predictionTables = artifact.Kind("predictions.parquet")
	// predictionLists give each table its name in the output folder.
	predictionLists = artifact.Of[map[string]artifact.Key]{Kind: "listings.json"}
)

// predict writes every system's scores on each site's judged stays. Key is their list.
func (s scorer) predict(ctx context.Context, task Task) (Done, error) {
	finishedModels, err := shared(ctx, s.Env, handovers, task.Models)
	if err != nil {
		return Done{}, err
	}
	siteNames, systemNames := report.FileNames(s.job.Study.SiteNames()), report.FileNames(s.science().SystemNames())
	list := map[string]artifact.Key{}
	for site := range s.design.Sites {
		p := &s.design.Panels[site]
		for i, spec := range s.science().Systems {
			scores, err := s.scoreSet(ctx, &s.design.Candidates[i], p.Set, forJudging)
			if err != nil {
				return Done{}, err
			}
			options := predictions.Options{Policy: s.settings().Policy, Frozen: finishedModels.Candidates[i].Frozen, Labelled: true}
			key := predictionTables.Name(scores.id, options)
			_, err = s.store.Ensure(ctx, key, func() ([]byte, error) {
				return withScores(ctx, s.view, scores, func(scored eval.Scored) ([]byte, error) {
					var file bytes.Buffer
					writer := predictions.NewWriter(&file, options, artifact.Sealed())
					err := errors.Join(writer.Write(scored.Stays, scored.Scores), writer.Close())
					return file.Bytes(), err
				})
			})
			if err != nil {
				return Done{}, err
			}
			list[path.Join("predictions", siteNames[p.Name], systemNames[spec.Name]+".parquet")] = key
		}
	}
	key, err := predictionLists.Add(ctx, s.store, &list)
	return Done{Key: key}, err
}

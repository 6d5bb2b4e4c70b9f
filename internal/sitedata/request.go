package sitedata

import (
	"context"
	"fmt"
	"slices"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// SavedModels holds the files of a study's saved models, by the name of the system.
type SavedModels map[string][]byte

const maxModelBytes = 256 << 20

// ReadSavedModels reads and checks the model files that a study names.
func ReadSavedModels(ctx context.Context, science *study.Science) (SavedModels, error) {
	saved := SavedModels{}
	for _, spec := range science.Systems {
		if spec.Model == "" {
			continue
		}
		objects, err := blob.Inputs{}.List(ctx, spec.Model)
		if err != nil {
			return nil, err
		}
		if len(objects) != 1 || objects[0].Size > maxModelBytes {
			return nil, fault.Place{File: spec.Model}.Errorf("a model is one JSON file of at most 256 MB. Name such a file")
		}
		files, err := blob.Inputs{}.ReadAll(ctx, spec.Model, objects)
		if err != nil {
			return nil, err
		}
		saved[spec.Name] = files[0]
		if _, err := saved.load(spec, science); err != nil {
			return nil, err
		}
	}
	return saved, nil
}

// load decodes a system's saved model, under the name that the study gives it.
func (s SavedModels) load(spec study.System, science *study.Science) (*system.Model, error) {
	model, err := system.Load(s[spec.Name], science)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Model, err)
	}
	model.Name = spec.Name
	return model, nil
}

// Model makes a system that takes no training: a saved one, a rule, an outside score or a baseline.
// Only the timetable reads the stays.
func (s SavedModels) Model(ctx context.Context, spec study.System, science *study.Science, stays []icu.Stay) (*system.Model, error) {
	if spec.Model != "" {
		return s.load(spec, science)
	}
	return system.Train(ctx, spec, science, system.TrainingSet{Stays: stays}, nil)
}

// Request is what the study's systems need read from a site.
func Request(s *study.Study, site *study.Site, saved SavedModels) (ingest.Request, error) {
	request := ingest.Request{Site: site.Reading, Variables: s.AllVariables(), Subgroups: s.Subgroups, ShardSize: s.ShardSize}
	for _, spec := range s.Systems {
		column := spec.Column
		if spec.Model != "" {
			model, err := saved.load(spec, &s.Science)
			if err != nil {
				return request, err
			}
			column = model.Card().ScoreColumn
			for _, variable := range model.Variables() {
				if _, known := icu.Find(request.Variables, variable.Name); !known {
					request.Variables = append(request.Variables, variable)
				}
			}
		}
		if column != "" && !slices.Contains(request.Scores, column) {
			request.Scores = append(request.Scores, column)
		}
	}
	return request, nil
}

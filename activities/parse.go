package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/seeded"
	"github.com/forewarn/forewarn/internal/sitedata"
)

// shardSummary goes with a shard's hourly table.
type shardSummary struct {
	Stays      []icu.Stay // those included; Start points into the table
	Excluded   []icu.Stay // the others, with only ID, Patient, Digest and Content
	Read       []string   // the ids of all stays, excluded or not
	Exclusions icu.Exclusions
	Quality    []byte // an ingest.Quality, as JSON
	Tally      *describe.Tally
}

var (
	hourlyTables   = artifact.Kind("hours.parquet")
	shardSummaries = artifact.Of[shardSummary]{Kind: "summaries.gob"}
)

type parser struct{ *Env }

// parse reads shard Index of the plan Scope of site number Subject.
func (p parser) parse(ctx context.Context, task Task) (Done, error) {
	j, err := p.job(ctx, task.Job)
	if err != nil {
		return Done{}, err
	}
	sitePlan, err := shared(ctx, p.Env, plans, task.Scope)
	if err != nil {
		return Done{}, err
	}
	input := sitePlan.Shards[task.Index]
	tableKey, summaryKey := hourlyTables.Name(input.ID), shardSummaries.Name(input.ID)
	if has, err := p.hasAll(ctx, summaryKey, tableKey); has || err != nil {
		return counted(false, err)
	}

	var how reading
	if err := json.Unmarshal(sitePlan.Reading, &how); err != nil {
		return Done{}, err
	}
	storage := sitedata.NewStorage(j.Study.Sites[task.Subject].Access, p.policy.Allow)
	cohort, quality, err := p.read(ctx, storage, how.Request, input)
	if err != nil {
		return Done{}, err
	}
	summary := summarise(cohort, how)
	if summary.Quality, err = json.Marshal(&quality); err != nil {
		return Done{}, err
	}
	table := artifact.Columns[float64]{Names: cohort.Names()}
	for _, name := range table.Names {
		table.Values = append(table.Values, cohort.Columns[name])
	}
	if _, err := p.store.Ensure(ctx, tableKey, table.Encode); err != nil {
		return Done{}, err
	}
	return counted(true, shardSummaries.Put(ctx, p.store, summaryKey, summary))
}

func (p parser) read(ctx context.Context, storage ingest.Storage, request ingest.Request, input shard) (*icu.Cohort, ingest.Quality, error) {
	if len(input.Files) > 0 {
		return ingest.ParseFiles(ctx, storage, request, input.Files)
	}
	parts, err := p.readPieces(ctx, input.Pieces)
	if err != nil {
		return nil, ingest.Quality{}, err
	}
	return ingest.ParsePieces(ctx, request, parts)
}

// summarise applies the study's exclusions to the cohort and describes what is left.
func summarise(cohort *icu.Cohort, how reading) *shardSummary {
	summary := &shardSummary{}
	for _, stay := range cohort.Stays {
		summary.Read = append(summary.Read, stay.ID)
	}
	cohort.Recognise()
	read := slices.Clone(cohort.Stays)
	summary.Exclusions = cohort.Exclude(how.MinOnset)
	summary.Excluded = leftOut(read, cohort.Stays)
	cohort.Group(len(icu.BuiltinGroupings) + len(how.Request.Subgroups))
	cohort.Fingerprint()
	summary.Stays, summary.Tally = cohort.Stays, describe.NewTally(cohort, how.Request.Variables)
	return summary
}

// leftOut lists the stays that are not among those included, which are in the same order.
func leftOut(read, included []icu.Stay) (excluded []icu.Stay) {
	for _, stay := range read {
		if len(included) > 0 && included[0].ID == stay.ID {
			included = included[1:]
			continue
		}
		content := seeded.Hash(stay.Digest, stay.ID, fmt.Sprint(stay.Rows, stay.Open, stay.Septic, stay.Onset))
		excluded = append(excluded, icu.Stay{ID: stay.ID, Patient: stay.Patient, Digest: stay.Digest, Content: content})
	}
	return excluded
}

func (e *Env) hasAll(ctx context.Context, keys ...artifact.Key) (bool, error) {
	for _, key := range keys {
		if has, err := e.store.Has(ctx, key); !has {
			return false, err
		}
	}
	return true, nil
}

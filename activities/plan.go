package activities

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
)

// plan divides a site's data into shards.
type plan struct {
	Reading []byte // a reading, as JSON
	Quality []byte // the ingest.Quality of the split, as JSON, if there was one
	Shards  []shard
}

// reading is all that decides how a shard's bytes become stays.
type reading struct {
	Request  ingest.Request
	MinOnset int
}

// shard is the input of one Parse: files of one stay each, or pieces of a larger export.
type shard struct {
	ID     string // a digest of the input and the reading
	Files  []ingest.File
	Pieces []artifact.Key
}

var (
	plans  = artifact.Of[plan]{Kind: "plans.gob"}
	splits = artifact.Of[plan]{Kind: "splits.gob"}
	pieces = artifact.Kind("pieces.bin")
)

// PlanInput asks for the plan of site number Subject.
type PlanInput struct {
	Task
	Known   string `json:",omitempty"` // the Inputs that the schedule's last run read
	Listing string `json:",omitempty"` // from the last Unfinished, once its Wait is over
}

// Planned is a plan, under Key, of Count shards; or else why a schedule must not read the data yet.
type Planned struct {
	Done
	Inputs     string               `json:",omitempty"` // a digest of the site's files
	Unfinished *sitedata.Unfinished `json:",omitempty"`
}

type planner struct{ *Env }

func (p planner) plan(ctx context.Context, input PlanInput) (planned Planned, err error) {
	j, err := p.job(ctx, input.Job)
	if err != nil {
		return planned, err
	}
	site := &j.Study.Sites[input.Subject]
	if err := p.checkPolicy(site); err != nil {
		return planned, err
	}
	storage := sitedata.NewStorage(site.Access, p.policy.Allow)
	request, err := sitedata.Request(&j.Study, site, j.Saved)
	if err != nil {
		return planned, err
	}
	source, surveyErr := ingest.Survey(ctx, storage, request)
	if surveyErr == nil {
		planned.Inputs = artifact.Digest(source.Files)
	}
	// An upload under way may well look faulty, so that is asked first.
	if j.Series != "" {
		planned.Unfinished, err = p.checkDelivery(ctx, j, input, storage, source, surveyErr)
	}
	if surveyErr == nil && planned.Inputs == input.Known {
		planned.Unfinished = nil // the last run read these very files
	}
	if err := cmp.Or(err, surveyErr); planned.Unfinished != nil {
		return planned, nil
	} else if err != nil {
		return planned, err
	}
	how := reading{request, j.Study.MinOnset}
	made, err := p.divide(ctx, storage, source, how, planned.Inputs)
	if err != nil {
		return planned, err
	}
	identity := []any{made.Reading, made.Quality}
	for _, s := range made.Shards {
		identity = append(identity, s.ID)
	}
	planned.Key, planned.Count = plans.Name(identity...), len(made.Shards)
	_, err = plans.Ensure(ctx, p.store, planned.Key, func() (*plan, error) { return made, nil })
	return planned, err
}

func (p planner) checkPolicy(site *study.Site) error {
	switch {
	case site.TaskQueue != "" && !p.guardsSite():
		return public(BadInput, "the worker of site %s allows no data to be read. Its operator must start it with --allow LOCATION", site.Name)
	case site.Limit != 0 && p.guardsSite():
		return public(BadInput, "the worker of site %s refuses `limit`, since two limits one apart would reveal a patient. Remove it", site.Name)
	}
	return nil
}

func (p planner) divide(ctx context.Context, storage ingest.Storage, source *ingest.Source, how reading, inputs string) (made *plan, err error) {
	made = &plan{}
	if source.FilePerStay {
		made.Shards, err = p.layOut(ctx, how.Request, source.Files[how.Request.Site.Data])
	} else {
		made, err = p.splitOnce(ctx, storage, source, splits.Name(how.Request, inputs))
	}
	if err != nil {
		return nil, err
	}
	if made.Reading, err = json.Marshal(how); err != nil {
		return nil, err
	}
	// These decide which stays a shard holds, not how they are read.
	how.Request.ShardSize, how.Request.Site.Limit = 0, 0
	for i := range made.Shards {
		s := &made.Shards[i]
		s.ID = artifact.Digest(how, s.Files, s.Pieces)
	}
	return made, nil
}

// splitOnce cuts an export into pieces, unless those of an earlier split are all still intact.
func (p planner) splitOnce(ctx context.Context, storage ingest.Storage, source *ingest.Source, key artifact.Key) (*plan, error) {
	made, err := splits.Get(ctx, p.store, key)
	if err == nil {
		err = parallel.Limit(ctx, len(made.Shards), requestsAtOnce, func(i int) error {
			_, err := p.readPieces(ctx, made.Shards[i].Pieces)
			return err
		})
	}
	if !artifact.IsLost(err) {
		return made, err
	}
	made = &plan{}
	writes, writing := errgroup.WithContext(ctx)
	writes.SetLimit(requestsAtOnce)
	quality, err := ingest.Split(writing, storage, source, func(index int, piece []byte) error {
		for len(made.Shards) <= index {
			made.Shards = append(made.Shards, shard{})
		}
		packed := bytes.Clone(piece)
		key := pieces.Name(packed)
		made.Shards[index].Pieces = append(made.Shards[index].Pieces, key)
		writes.Go(func() error { return p.store.Put(ctx, key, packed) })
		reportProgress(ctx, Heartbeat{Done: len(made.Shards)})
		return nil
	})
	if err := cmp.Or(writes.Wait(), err); err != nil {
		return nil, err
	}
	if made.Quality, err = json.Marshal(&quality); err != nil {
		return nil, err
	}
	return made, splits.Put(ctx, p.store, key, made)
}

func (e *Env) readPieces(ctx context.Context, keys []artifact.Key) (packed [][]byte, err error) {
	packed = make([][]byte, len(keys))
	for i, key := range keys {
		if packed[i], err = e.store.Get(ctx, key); err != nil {
			return nil, err
		}
	}
	return packed, nil
}

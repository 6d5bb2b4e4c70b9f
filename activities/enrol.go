package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/sitedata"
)

// roster lists a site's included stays, in the order of icu.Compare.
type roster struct {
	Shards   []string // their ids
	Entries  []rosterEntry
	Excluded []icu.Stay // as in shardSummary, in no order
	Groups   [][]string // each combination of subgroups that occurs
	Tally    *describe.Tally
	Site     []byte // a report.Site that has no figures yet, as JSON
}

type rosterEntry struct {
	Stay          icu.Stay // without Site and Groups; Start points into the shard's table
	Shard, Groups int32
}

var rosters = artifact.Of[roster]{Kind: "rosters.gob"}

// stay is entry i with all its fields.
func (r *roster) stay(i int, site string) icu.Stay {
	stay := r.Entries[i].Stay
	stay.Site, stay.Groups = site, r.Groups[r.Entries[i].Groups]
	return stay
}

func (r *roster) stays(site string) []icu.Stay {
	stays := make([]icu.Stay, len(r.Entries))
	for i := range stays {
		stays[i] = r.stay(i, site)
	}
	return stays
}

func (r *roster) description() (site report.Site, err error) {
	err = json.Unmarshal(r.Site, &site)
	return site, err
}

type enroller struct{ *Env }

// enrol joins the parsed shards of the plan Scope into the roster of site number Subject, and
// makes the checks that need the whole site.
func (e enroller) enrol(ctx context.Context, task Task) (Done, error) {
	j, err := e.job(ctx, task.Job)
	if err != nil {
		return Done{}, err
	}
	key := rosters.Name(task.Scope)
	_, err = rosters.Ensure(ctx, e.store, key, func() (*roster, error) {
		sitePlan, err := plans.Get(ctx, e.store, task.Scope)
		if err != nil {
			return nil, err
		}
		return e.join(ctx, sitePlan)
	})
	if fault.IsInput(err) {
		err = fmt.Errorf("site %s: %w", j.Study.Sites[task.Subject].Name, err)
	}
	return Done{Key: key}, err
}

// enrolment is a roster in the making.
type enrolment struct {
	roster
	quality    ingest.Quality
	exclusions icu.Exclusions
	read       []string
	groups     map[string]int32
}

func (e enroller) join(ctx context.Context, sitePlan *plan) (*roster, error) {
	all := enrolment{Tally: &describe.Tally{}, groups: map[string]int32{}}
	if err := all.addQuality(sitePlan.Quality); err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(sitePlan.Shards, requestsAtOnce) {
		summaries := make([]*shardSummary, len(batch))
		err := parallel.Limit(ctx, len(batch), len(batch), func(i int) (err error) {
			summaries[i], err = shardSummaries.Get(ctx, e.store, shardSummaries.Name(batch[i].ID))
			return err
		})
		for i := 0; i < len(batch) && err == nil; i++ {
			err = all.add(batch[i].ID, summaries[i])
		}
		if err != nil {
			return nil, err
		}
		reportProgress(ctx, Heartbeat{Done: len(all.Shards), Total: len(sitePlan.Shards)})
	}
	var how reading
	if err := json.Unmarshal(sitePlan.Reading, &how); err != nil {
		return nil, err
	}
	if err := all.check(how.Request); err != nil {
		return nil, err
	}
	slices.SortFunc(all.Entries, func(a, b rosterEntry) int { return icu.CompareIDs(a.Stay.ID, b.Stay.ID) })
	stays := all.stays("")
	var err error
	all.Site, err = json.Marshal(report.Site{
		Digest: icu.ContentDigest(stays), Findings: all.quality.Public(), Exclusions: all.exclusions, Profile: all.Tally.Profile(stays),
	})
	return &all.roster, err
}

func (e *enrolment) add(shardID string, summary *shardSummary) error {
	for _, stay := range summary.Stays {
		name := strings.Join(stay.Groups, "\x00")
		groups, known := e.groups[name]
		if !known {
			groups = int32(len(e.Groups))
			e.groups[name], e.Groups = groups, append(e.Groups, stay.Groups)
		}
		stay.Groups = nil
		e.Entries = append(e.Entries, rosterEntry{stay, int32(len(e.Shards)), groups})
	}
	e.Shards = append(e.Shards, shardID)
	e.Excluded = append(e.Excluded, summary.Excluded...)
	e.read = append(e.read, summary.Read...)
	e.exclusions.Add(summary.Exclusions)
	e.Tally.Add(summary.Tally)
	return e.addQuality(summary.Quality)
}

func (e *enrolment) addQuality(encoded []byte) error {
	if encoded == nil {
		return nil
	}
	var quality ingest.Quality
	err := json.Unmarshal(encoded, &quality)
	e.quality.Add(quality)
	return err
}

func (e *enrolment) check(request ingest.Request) error {
	place := fault.Place{File: request.Site.Data}
	slices.Sort(e.read)
	for i := 1; i < len(e.read); i++ {
		if e.read[i] == e.read[i-1] {
			return place.Errorf("stay %q appears twice. Remove one copy, or give the two stays different ids", e.read[i])
		}
	}
	if err := e.quality.Check(request); err != nil {
		return err
	}
	return sitedata.RefuseEmpty(place.File, len(e.Entries), e.exclusions)
}

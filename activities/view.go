package activities

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// view is a task's job and design, from which it works out the keys of all that it reads and writes.
type view struct {
	*Env
	job    *job
	design *design
}

// inDesign loads the view of a stage's task.
func inDesign[Stage ~struct{ *view }](env *Env, run func(Stage, context.Context, Task) (Done, error)) func(context.Context, Task) (Done, error) {
	return func(ctx context.Context, task Task) (_ Done, err error) {
		v := &view{Env: env}
		if v.job, err = env.job(ctx, task.Job); err != nil {
			return Done{}, err
		}
		if v.design, err = shared(ctx, env, designs, task.Scope); err != nil {
			return Done{}, err
		}
		return run(Stage{v}, ctx, task)
	}
}

func (v *view) science() *study.Science { return &v.job.Study.Science }

func (v *view) settings() eval.Settings {
	s := v.science()
	return eval.Settings{
		Policy: alert.Policy{Window: s.Window, Snooze: s.Snooze}, Target: s.Target,
		Resamples: s.Resamples, Seed: s.Seed, Groupings: s.Groupings(),
	}
}

// describeSite returns a site's description, whose slices and maps must not be changed.
func (e *Env) describeSite(ctx context.Context, site designSite) (report.Site, error) {
	return cached(e, site.Roster, func() (report.Site, error) {
		siteRoster, err := shared(ctx, e, rosters, site.Roster)
		if err != nil {
			return report.Site{}, err
		}
		return siteRoster.description()
	})
}

// models holds system.Model as JSON.
var models = artifact.Kind("models.json")

// model is a loaded model and the digest of what decides its scores.
type model struct {
	*system.Model
	id string
}

func (v *view) model(ctx context.Context, key artifact.Key) (model, error) {
	return v.loadModel(ctx, v.science(), key)
}

func (e *Env) loadModel(ctx context.Context, science *study.Science, key artifact.Key) (model, error) {
	return cached(e, key, func() (model, error) {
		encoded, err := e.store.Get(ctx, key)
		if err != nil {
			return model{}, err
		}
		loaded, err := system.Load(encoded, science)
		if err != nil {
			return model{}, err
		}
		bare, err := json.Marshal(loaded.Bare())
		return model{loaded, artifact.Digest(bare)}, err
	})
}

// gathered is the stays of a set, packed in the order of icu.Compare, and where their rows lie.
type gathered struct {
	stays  []icu.Stay
	shards []shardShare
}

// shardShare is the part of a set that lies in one shard.
type shardShare struct {
	site    int
	shard   string
	members []int // positions in gathered.stays
	starts  []int // where each member's rows begin in the shard's tables
}

// stays returns the share's stays as they lie in the shard.
func (s *shardShare) stays(all []icu.Stay) []icu.Stay {
	stays := make([]icu.Stay, len(s.members))
	for i, member := range s.members {
		stays[i] = all[member]
		stays[i].Start = s.starts[i]
	}
	return stays
}

func (v *view) gather(ctx context.Context, set staySet) (*gathered, error) {
	name := []any{set.Digest}
	for _, site := range v.design.Sites {
		name = append(name, site.Roster)
	}
	return cached(v.Env, name, func() (*gathered, error) {
		g := &gathered{stays: make([]icu.Stay, 0, set.Stays)}
		for _, s := range v.design.sitesByName() {
			site := v.design.Sites[s]
			siteRoster, err := shared(ctx, v.Env, rosters, site.Roster)
			if err != nil {
				return nil, err
			}
			shares := make([]shardShare, len(site.Shards))
			for i, isMember := range set.Members[s] {
				if isMember {
					entry := &siteRoster.Entries[i]
					share := &shares[entry.Shard]
					share.site, share.shard = s, site.Shards[entry.Shard]
					share.members, share.starts = append(share.members, len(g.stays)), append(share.starts, entry.Stay.Start)
					g.stays = append(g.stays, siteRoster.stay(i, site.Name))
				}
			}
			g.shards = append(g.shards, slices.DeleteFunc(shares, func(s shardShare) bool { return len(s.members) == 0 })...)
		}
		icu.Pack(g.stays)
		return g, nil
	})
}

package activities

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/report"
)

// arrivals is what a schedule remembers of one site. It lies in that site's store.
type arrivals struct {
	Format   int              `json:"format"`
	Ticks    map[string]int   `json:"ticks"`    // when each stay was first included
	Baseline describe.Profile `json:"baseline"` // of the first drop; drift is measured from it
}

const arrivalsFormat = 1

var (
	arrivalBooks = artifact.Of[arrivals]{Kind: "kept/arrivals.json"}
	dropProfiles = artifact.Of[describe.Profile]{Kind: "profiles.json"}
)

// recall reads a record that cannot be made again. It is nil if there is none yet.
func recall[T any](ctx context.Context, e *Env, kind artifact.Of[T], key artifact.Key) (*T, error) {
	record, err := kind.Get(ctx, e.store, key)
	var lost *artifact.LostError
	switch {
	case !errors.As(err, &lost):
		return record, err
	case lost.Damaged:
		return nil, public(Permanent, "%v, and it holds a schedule's memory. Restore it from a backup, or create the schedule under a new name", lost)
	}
	return nil, nil
}

// noteArrivals adds a site's new stays to its book. A tick that is run again leaves the same book.
func (d *drafting) noteArrivals(ctx context.Context, site int) (*arrivals, error) {
	key := arrivalBooks.Name(d.job.Series, d.Sites[site].Name)
	book, err := recall(ctx, d.Env, arrivalBooks, key)
	if err != nil {
		return nil, err
	}
	if book == nil {
		book = &arrivals{Format: arrivalsFormat, Ticks: map[string]int{}}
	}
	if err := checkFormat("a schedule's list of stays", book.Format, arrivalsFormat); err != nil {
		return nil, err
	}
	maps.DeleteFunc(book.Ticks, func(_ string, tick int) bool { return tick >= d.job.Tick })
	if len(book.Ticks) == 0 {
		description, err := d.describeSite(ctx, d.Sites[site])
		if err != nil {
			return nil, err
		}
		book.Baseline = description.Profile
	}
	for _, stay := range d.stays[site] {
		if _, known := book.Ticks[stay.ID]; !known {
			book.Ticks[stay.ID] = d.job.Tick
		}
	}
	return book, arrivalBooks.Put(ctx, d.store, key, book)
}

// addDropPanels adds, for each site, the stays of its latest drops that no model was trained on.
func (d *drafting) addDropPanels(ctx context.Context) error {
	for s, site := range d.Sites {
		book, err := d.noteArrivals(ctx, s)
		if err != nil {
			return err
		}
		drops, trainedOn := map[int]bool{}, map[string]bool{}
		for _, stay := range d.stays[s] {
			drops[book.Ticks[stay.ID]] = true
			if book.Ticks[stay.ID] <= d.job.FitTick && !d.isJudged(s, &stay) {
				trainedOn[stay.Patient] = true
			}
		}
		ticks := slices.Sorted(maps.Keys(drops))
		since := ticks[max(0, len(ticks)-d.job.Study.Monitor.Drops)]
		set := d.choose(func(at int, stay *icu.Stay) bool {
			return at == s && book.Ticks[stay.ID] >= since && !trainedOn[stay.Patient]
		})
		if set.Patients >= minDropPatients && !d.tooFew(set.Patients) {
			d.Panels = append(d.Panels, panel{Name: site.Name, IsDrop: true, Set: set})
		}
	}
	return nil
}

// minDropPatients keeps a tiny drop's figures from being those of single patients.
const minDropPatients = 11

// drop reports on the newest stays of the site of panel Index.
func (r releaser) drop(ctx context.Context, task Task) (*report.Drop, error) {
	name := r.design.Panels[task.Index].Name
	task.Index = slices.IndexFunc(r.design.Panels, func(p panel) bool { return p.IsDrop && p.Name == name })
	if task.Index < 0 {
		return &report.Drop{}, nil
	}
	set := r.design.Panels[task.Index].Set
	figures, err := r.figures(ctx, task)
	if err != nil {
		return nil, err
	}
	key := dropProfiles.Name(set.Digest, r.science().AllVariables())
	profile, err := dropProfiles.Obtain(ctx, r.store, key, func() (*describe.Profile, error) { return r.profile(ctx, set) })
	if err != nil {
		return nil, err
	}
	book, err := arrivalBooks.Get(ctx, r.store, arrivalBooks.Name(r.job.Series, name))
	if err != nil {
		return nil, err
	}
	return &report.Drop{Stays: set.Stays, Profile: *profile, Figures: figures, Shift: describe.Shift(book.Baseline, *profile)}, nil
}

func (r releaser) profile(ctx context.Context, set staySet) (*describe.Profile, error) {
	g, err := r.gather(ctx, set)
	if err != nil {
		return nil, err
	}
	var (
		tally describe.Tally
		mutex sync.Mutex
	)
	err = parallel.For(ctx, len(g.shards), func(i int) error {
		cohort, err := r.take(ctx, g.shards[i].shard, g.shards[i].stays(g.stays))
		if err != nil {
			return err
		}
		part := describe.NewTally(cohort, r.science().AllVariables())
		mutex.Lock()
		defer mutex.Unlock()
		tally.Add(part)
		return nil
	})
	return new(tally.Profile(g.stays)), err
}

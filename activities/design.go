package activities

import (
	"context"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
)

// design says, for the sites of one worker, which stays train which model and which judge it.
type design struct {
	Sites      []designSite
	Fits       []fit
	Candidates []candidate // the study's systems in order, then those trained on one site alone
	Panels     []panel
	Inherited  artifact.Key // the handover that supplies the models, if they are not made here
}

type designSite struct {
	Name    string
	Roster  artifact.Key
	Digest  string
	Shards  []string
	Parts   []int // by shard, how many its features take
	Trains  bool
	HasNews bool    // its latest drop came with this scheduled run
	Alone   staySet // what judges the models that were trained on one site alone
}

// staySet is some of the stays of a design's sites.
type staySet struct {
	Members  [][]bool // by site, then by roster entry; empty for a site that has no member
	Digest   string
	Stays    int
	Rows     int
	Patients int
}

// panel is stays on which all systems are judged together.
type panel struct {
	Name   string // of its site, or study.PooledSite
	IsDrop bool   // the site's newest stays, in a scheduled run
	Set    staySet
}

var designs = artifact.Of[design]{Kind: "designs.gob"}

const folds = 5

// foldOf also decides the holdout, which is fold 0.
func foldOf(stay *icu.Stay, seed uint64) int { return stay.Fold(seed, "validation", folds) }

// DesignInput holds the rosters of the sites that share a worker.
type DesignInput struct {
	Task
	Sites   []int
	Rosters []artifact.Key
}

// Outline is a design, under Key, and how many tasks of each kind it calls for.
type Outline struct {
	Done
	Shards     []int   // by site
	Featured   []int   // the sites whose shards need features
	Fits       [][]int // the number of search trials in each rung, by fit that is still to be made
	Systems    int
	Candidates int
	Panels     int
	// HeldBack names a site whose worker holds back a scheduled run: its figures before and after
	// a change in so few patients would tell of them. Nothing else is set then.
	HeldBack string `json:",omitempty"`
}

type designer struct{ *Env }

// drafting is a design in the making.
type drafting struct {
	*Env
	design
	job    *job
	stays  [][]icu.Stay // by site
	reused int          // fits that exist already
}

func (d designer) design(ctx context.Context, input DesignInput) (outline Outline, err error) {
	draft := &drafting{Env: d.Env, Inherited: input.Models}
	if draft.job, err = d.job(ctx, input.Job); err != nil {
		return outline, err
	}
	for i, key := range input.Rosters {
		if err := draft.addSite(ctx, draft.job.Study.Sites[input.Sites[i]].Name, key); err != nil {
			return outline, err
		}
	}
	if err := sitedata.RefuseLeakage(&draft.job.Study.Science, draft.stays); err != nil {
		return outline, err
	}
	if err := draft.addPanels(); err != nil {
		return outline, err
	}
	if err := draft.addCandidates(ctx); err != nil {
		return outline, err
	}
	if draft.job.Series != "" {
		if outline.HeldBack, err = draft.addDropPanels(ctx); outline.HeldBack != "" || err != nil {
			return outline, err
		}
	}
	outline = draft.outline()
	outline.Key, err = designs.Add(ctx, d.store, &draft.design)
	return outline, err
}

func (d *drafting) addSite(ctx context.Context, name string, key artifact.Key) error {
	siteRoster, err := shared(ctx, d.Env, rosters, key)
	if err != nil {
		return err
	}
	description, err := siteRoster.description()
	d.stays = append(d.stays, siteRoster.stays(name))
	parts := make([]int, len(siteRoster.Shards))
	for _, entry := range siteRoster.Entries {
		parts[entry.Shard] = max(parts[entry.Shard], entry.Stay.Start/rowsPerPart+1)
	}
	d.Sites = append(d.Sites, designSite{
		Name: name, Roster: key, Digest: description.Digest, Shards: siteRoster.Shards, Parts: parts, Trains: d.job.Study.Trains(name),
	})
	return err
}

// choose collects the stays that keep accepts. site is a position in d.Sites.
func (d *drafting) choose(keep func(site int, stay *icu.Stay) bool) staySet {
	set := staySet{Members: make([][]bool, len(d.Sites))}
	var identity []any
	for _, s := range d.sitesByName() {
		members := make([]bool, len(d.stays[s]))
		var chosen []icu.Stay
		for i := range members {
			if members[i] = keep(s, &d.stays[s][i]); members[i] {
				chosen = append(chosen, d.stays[s][i])
				set.Rows += d.stays[s][i].Rows
			}
		}
		if len(chosen) > 0 {
			set.Members[s] = members
			set.Stays += len(chosen)
			set.Patients += icu.CountPatients(chosen)
			identity = append(identity, d.Sites[s].Name, icu.ContentDigest(chosen))
		}
	}
	set.Digest = artifact.Digest(identity...)
	return set
}

// sitesByName lists the sites' positions in the order of icu.Compare.
func (d *design) sitesByName() []int {
	order := make([]int, len(d.Sites))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return icu.Compare(icu.Stay{Site: d.Sites[a].Name}, icu.Stay{Site: d.Sites[b].Name})
	})
	return order
}

// dropPanel is the position of a site's newest stays among the panels, or -1.
func (d *design) dropPanel(site string) int {
	return slices.IndexFunc(d.Panels, func(p panel) bool { return p.IsDrop && p.Name == site })
}

// view shows the design as far as it has come.
func (d *drafting) view() *view { return &view{d.Env, d.job, &d.design} }

func (d *drafting) heldOut(stay *icu.Stay) bool { return foldOf(stay, d.job.Study.Seed) == 0 }

func (d *drafting) isJudged(site int, stay *icu.Stay) bool {
	return !d.Sites[site].Trains || d.job.Study.Validation != study.Holdout || d.heldOut(stay)
}

// judgedAs says how a site's stays stand to the models that score them.
func judgedAs(s *study.Science, trains bool) string {
	if !trains {
		return report.External
	}
	return map[study.Validation]string{
		study.Holdout: report.HeldOut, study.CrossValidation: report.OutOfFold,
		study.LeaveOneSiteOut: report.OtherSites, study.InSample: report.InSample,
	}[s.Validation]
}

func (d *drafting) addPanels() error {
	for s, site := range d.Sites {
		set := d.choose(func(at int, stay *icu.Stay) bool { return at == s && d.isJudged(at, stay) })
		if set.Stays == 0 {
			return fault.Inputf("site %s has too few patients to hold a fifth of them out. Supply more, or use `validation: in-sample`", site.Name)
		}
		if err := d.requireCohort(set, "site "+site.Name); err != nil {
			return err
		}
		d.Panels = append(d.Panels, panel{Name: site.Name, Set: set})
		if len(d.job.Study.Train) > 1 {
			d.Sites[s].Alone = d.choose(func(at int, stay *icu.Stay) bool { return at == s && (!site.Trains || d.heldOut(stay)) })
		}
	}
	if len(d.job.Study.Train) > 1 && slices.ContainsFunc(d.Sites, func(site designSite) bool { return site.Trains }) {
		set := d.choose(func(at int, stay *icu.Stay) bool { return d.Sites[at].Trains && d.isJudged(at, stay) })
		d.Panels = append(d.Panels, panel{Name: study.PooledSite, Set: set})
	}
	return nil
}

func (d *drafting) requireCohort(set staySet, what string) error {
	if d.tooFew(set.Patients) {
		return public(BadInput, "%s has fewer than the %d patients that its worker's operator requires", what, d.policy.MinCohort)
	}
	return nil
}

func (d *drafting) outline() Outline {
	outline := Outline{Reused: d.reused, Systems: len(d.job.Study.Systems), Candidates: len(d.Candidates), Panels: len(d.Panels)}
	for s, site := range d.Sites {
		outline.Shards = append(outline.Shards, len(site.Shards))
		if len(d.featureSets(s)) > 0 {
			outline.Featured = append(outline.Featured, s)
		}
	}
	for _, f := range d.Fits {
		outline.Fits = append(outline.Fits, f.Rungs)
	}
	return outline
}

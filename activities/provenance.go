package activities

import (
	"context"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/seeded"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// trainingList knows the stays that a saved model was trained on, without naming them.
type trainingList struct {
	Format   int      `json:"format"`
	Patients []uint64 `json:"patients"` // hashes of site and patient, sorted
	Readings []uint64 `json:"readings"` // each stay's Digest, sorted
}

const trainingListFormat = 1

var trainingLists = artifact.Of[trainingList]{Kind: "kept/cohorts.json"}

func patientHash(stay *icu.Stay) uint64 { return seeded.Hash(0, "patient", stay.Site, stay.Patient) }

func (v *view) recordCohort(ctx context.Context, set staySet) (*system.Provenance, error) {
	provenance := &system.Provenance{Digest: set.Digest, Stays: set.Stays}
	for _, s := range v.design.sitesByName() {
		if len(set.Members[s]) > 0 {
			provenance.SiteDigests = append(provenance.SiteDigests, v.design.Sites[s].Digest)
		}
	}
	key := trainingLists.Name(set.Digest)
	defer v.lock(string(key))() // the study's models share one list
	_, err := trainingLists.Ensure(ctx, v.store, key, func() (*trainingList, error) {
		g, err := v.gather(ctx, set)
		if err != nil {
			return nil, err
		}
		list := &trainingList{Format: trainingListFormat}
		for i := range g.stays {
			list.Patients = append(list.Patients, patientHash(&g.stays[i]))
			if g.stays[i].Digest != 0 {
				list.Readings = append(list.Readings, g.stays[i].Digest)
			}
		}
		slices.Sort(list.Patients)
		slices.Sort(list.Readings)
		return list, nil
	})
	return provenance, err
}

// trainingListOf is nil if the store lacks the model's list.
func (e *Env) trainingListOf(ctx context.Context, m *system.Model) (*trainingList, error) {
	if m.Cohort == nil {
		return nil, nil
	}
	list, err := shared(ctx, e, trainingLists, trainingLists.Name(m.Cohort.Digest))
	if artifact.IsLost(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return list, checkFormat("a model's training list", list.Format, trainingListFormat)
}

// saw reports whether the model that scores a stay was trained on it. A fold's model was not,
// unless the stay has since been given to another patient, and so perhaps to another fold.
func (l *trainingList) saw(stay *icu.Stay, byFolds bool) bool {
	_, samePatient := slices.BinarySearch(l.Patients, patientHash(stay))
	_, sameReadings := slices.BinarySearch(l.Readings, stay.Digest)
	if byFolds {
		return sameReadings && !samePatient
	}
	return samePatient || sameReadings
}

// noteOverlap says how many of a panel's stays the model that judges them was trained on.
func (v *view) noteOverlap(ctx context.Context, notes *report.SystemNotes, p *panel, c *candidate, m *system.Model) (err error) {
	isSaved := v.science().Systems[c.System].Model != ""
	isReference := p.Name == study.PooledSite || v.job.Study.IsReference(p.Name)
	switch {
	case !m.Card().Learned || !isSaved && !isReference:
		return nil
	case !isSaved && v.design.Inherited == "":
		if len(v.science().Train) == 0 || v.science().Validation == study.InSample {
			notes.SeenStays = p.Set.Stays
		} else if v.science().Validation != study.LeaveOneSiteOut {
			notes.SeenStays, err = v.countCopies(ctx, p.Set, c.Reference)
		}
		return err
	}
	list, err := v.trainingListOf(ctx, m)
	if err != nil {
		return err
	}
	if list == nil {
		// A site that is unchanged since it trained the model must then count as seen.
		notes.OverlapUnknown = true
		for s, site := range v.design.Sites {
			if m.Cohort != nil && len(p.Set.Members[s]) > 0 && slices.Contains(m.Cohort.SiteDigests, site.Digest) {
				notes.SeenStays, notes.OverlapUnknown = min(p.Set.Stays, m.Cohort.Stays), false
			}
		}
		return nil
	}
	g, err := v.gather(ctx, p.Set)
	if err != nil {
		return err
	}
	for i := range g.stays {
		if list.saw(&g.stays[i], len(c.Folds) > 0) {
			notes.SeenStays++
		}
	}
	return nil
}

// countCopies counts the judged stays whose readings are also another patient's among the training
// stays. A split by patient does not keep those apart.
func (v *view) countCopies(ctx context.Context, judged, training staySet) (copies int, err error) {
	trained, err := v.gather(ctx, training)
	if err != nil {
		return 0, err
	}
	owners := map[uint64][]string{} // two are enough
	for i := range trained.stays {
		stay := &trained.stays[i]
		if known := owners[stay.Digest]; stay.Digest != 0 && len(known) < 2 && !slices.Contains(known, stay.Patient) {
			owners[stay.Digest] = append(known, stay.Patient)
		}
	}
	g, err := v.gather(ctx, judged)
	if err != nil {
		return 0, err
	}
	for i := range g.stays {
		if slices.ContainsFunc(owners[g.stays[i].Digest], func(owner string) bool { return owner != g.stays[i].Patient }) {
			copies++
		}
	}
	return copies, nil
}

func checkFormat(what string, format, known int) error {
	if format > known {
		return public(Permanent, "%s in the store has format %d, from a newer forewarn. Upgrade this worker", what, format)
	}
	return nil
}

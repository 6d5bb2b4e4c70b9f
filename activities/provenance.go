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

// noteOverlap says how many of a panel's stays the model that judges them was trained on.
func (v *view) noteOverlap(ctx context.Context, notes *report.SystemNotes, p *panel, c *candidate, m *system.Model) error {
	isSaved := v.science().Systems[c.System].Model != ""
	isReference := p.Name == study.PooledSite || v.job.Study.IsReference(p.Name)
	if !m.Card().Learned || !isSaved && (!isReference || len(c.Folds) > 0) {
		return nil
	}
	if m.Cohort == nil {
		notes.OverlapUnknown = true
		return nil
	}
	list, err := shared(ctx, v.Env, trainingLists, trainingLists.Name(m.Cohort.Digest))
	if artifact.IsLost(err) {
		// Without the list, a site that is unchanged since it trained the model must count as seen.
		notes.OverlapUnknown = true
		for s, site := range v.design.Sites {
			if len(p.Set.Members[s]) > 0 && slices.Contains(m.Cohort.SiteDigests, site.Digest) {
				notes.SeenStays, notes.OverlapUnknown = min(p.Set.Stays, m.Cohort.Stays), false
			}
		}
		return nil
	} else if err != nil {
		return err
	}
	if err := checkFormat("a model's training list", list.Format, trainingListFormat); err != nil {
		return err
	}
	g, err := v.gather(ctx, p.Set)
	if err != nil {
		return err
	}
	for i := range g.stays {
		_, samePatient := slices.BinarySearch(list.Patients, patientHash(&g.stays[i]))
		_, sameReadings := slices.BinarySearch(list.Readings, g.stays[i].Digest)
		if samePatient || isSaved && sameReadings {
			notes.SeenStays++
		}
	}
	return nil
}

func checkFormat(what string, format, known int) error {
	if format > known {
		return public(Permanent, "%s in the store has format %d, from a newer forewarn. Upgrade this worker", what, format)
	}
	return nil
}

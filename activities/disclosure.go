package activities

import (
	"context"
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/icu"
)

// disclosure is what a run's figures tell of a guarded site.
type disclosure struct {
	Patients map[uint64]contribution `json:"patients"` // by patientHash
	Build    string                  `json:"build"`
	Findings string                  `json:"findings"` // a digest; they also count readings that no stay keeps
}

// contribution sums the Content of a patient's stays in each set that has figures of its own.
// Changes in one set do not hide those in another.
type contribution [3]uint64

const (
	amongRead = iota
	amongIncluded
	amongNewest
)

func (d *disclosure) add(stay *icu.Stay, sets ...int) {
	patient := patientHash(stay)
	sums := d.Patients[patient]
	for _, set := range sets {
		sums[set] += stay.Content
	}
	d.Patients[patient] = sums
}

// disclosures is all that a guarded site has released to one schedule, whether or not the run then
// counted. It lies in that site's store.
type disclosures struct {
	Format int        `json:"format"`
	Latest disclosure `json:"latest"`
	// Earlier has, for each earlier release from the oldest, the patients in which it differs from the next.
	Earlier []map[uint64]contribution `json:"earlier"`
}

const disclosuresFormat = 1

var disclosureBooks = artifact.Of[disclosures]{Kind: "kept/disclosures.json"}

// differences returns what before has for each patient in which after differs from it.
func differences(before, after map[uint64]contribution) map[uint64]contribution {
	differing := map[uint64]contribution{}
	for _, patients := range []map[uint64]contribution{before, after} {
		for patient := range patients {
			if before[patient] != after[patient] {
				differing[patient] = before[patient]
			}
		}
	}
	return differing
}

func (d *disclosures) record(next disclosure) {
	if differing := differences(d.Latest.Patients, next.Patients); d.Latest.Patients != nil && len(differing) > 0 {
		d.Earlier = append(d.Earlier, differing)
	}
	d.Latest = next
}

// wouldExpose reports whether next differs from any release in some patients, but fewer than least.
func (d *disclosures) wouldExpose(next disclosure, least int) bool {
	if d.Latest.Patients == nil {
		return false
	}
	latest := differences(d.Latest.Patients, next.Patients)
	if len(latest) == 0 {
		return d.Latest.Build == next.Build && d.Latest.Findings != next.Findings
	}
	var differing [len(contribution{})]int
	released := maps.Clone(next.Patients)
	for _, step := range slices.Backward(slices.Concat(d.Earlier, []map[uint64]contribution{latest})) {
		for patient, before := range step {
			for set, now := range next.Patients[patient] {
				if released[patient][set] != now {
					differing[set]--
				}
				if before[set] != now {
					differing[set]++
				}
			}
			released[patient] = before
		}
		if slices.ContainsFunc(differing[:], func(patients int) bool { return patients > 0 && patients < least }) {
			return true
		}
	}
	return false
}

// disclosuresOf returns what a site has released to the schedule, and what this design would.
func (v *view) disclosuresOf(ctx context.Context, s int) (past *disclosures, next disclosure, _ error) {
	site := v.design.Sites[s]
	siteRoster, err := shared(ctx, v.Env, rosters, site.Roster)
	if err != nil {
		return nil, next, err
	}
	description, err := v.describeSite(ctx, site)
	if err != nil {
		return nil, next, err
	}
	next = disclosure{Patients: map[uint64]contribution{}, Build: v.job.Version, Findings: artifact.Digest(description.Findings)}
	for i := range siteRoster.Excluded {
		next.add(&siteRoster.Excluded[i], amongRead)
	}
	drop := v.design.dropPanel(site.Name)
	for i := range siteRoster.Entries {
		stay := &siteRoster.Entries[i].Stay
		next.add(stay, amongRead, amongIncluded)
		if drop >= 0 && v.design.Panels[drop].Set.Members[s][i] {
			next.add(stay, amongNewest)
		}
	}
	if past, err = recall(ctx, v.Env, disclosureBooks, disclosureBooks.Name(v.job.Series, site.Name)); past == nil {
		return &disclosures{Format: disclosuresFormat}, next, err
	}
	return past, next, checkFormat("a schedule's list of releases", past.Format, disclosuresFormat)
}

// wouldExpose reports whether a guarded site's figures, beside its earlier ones, would tell of a few patients.
func (v *view) wouldExpose(ctx context.Context, site int) (bool, error) {
	if !v.guardsSite() {
		return false, nil
	}
	past, next, err := v.disclosuresOf(ctx, site)
	return err == nil && past.wouldExpose(next, v.policy.MinCohort), err
}

// recordDisclosures comes before a scheduled run's figures can leave a guarded worker.
func (v *view) recordDisclosures(ctx context.Context) error {
	if !v.guardsSite() || v.job.Series == "" {
		return nil
	}
	for s, site := range v.design.Sites {
		past, next, err := v.disclosuresOf(ctx, s)
		if err != nil {
			return err
		}
		past.record(next)
		if err := disclosureBooks.Put(ctx, v.store, disclosureBooks.Name(v.job.Series, site.Name), past); err != nil {
			return err
		}
	}
	return nil
}

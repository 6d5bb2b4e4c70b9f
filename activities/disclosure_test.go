package activities

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/icu"
)

func disclosureOf(older, newest, excluded []icu.Stay) disclosure {
	d := disclosure{Patients: map[uint64]contribution{}}
	for _, stay := range older {
		d.add(&stay, amongRead, amongIncluded)
	}
	for _, stay := range newest {
		d.add(&stay, amongRead, amongIncluded, amongNewest)
	}
	for _, stay := range excluded {
		d.add(&stay, amongRead)
	}
	return d
}

func TestASiteReleasesNoChangeInAFewPatients(t *testing.T) {
	const least = 10
	older, newest := span(0, 40), span(40, 60)
	var past disclosures
	require.False(t, past.wouldExpose(disclosureOf(nil, older, nil), least))
	past.record(disclosureOf(nil, older, nil))
	for range 2 { // as when a release is tried again
		past.record(disclosureOf(older, newest, nil))
	}
	require.Len(t, past.Earlier, 1)

	onePatient := span(100, 120)
	for i := range onePatient {
		onePatient[i].Patient = "one"
	}
	otherFindings := disclosureOf(older, newest, nil)
	otherFindings.Findings = "other"
	for what, next := range map[string]disclosure{
		"one removed":                            disclosureOf(span(1, 40), newest, nil),
		"one corrected":                          disclosureOf(join(rewritten(0, 1), span(1, 40)), newest, nil),
		"nine of all sorts":                      disclosureOf(join(rewritten(3, 6), span(6, 40), span(60, 63)), newest, nil),
		"many stays of one patient":              disclosureOf(join(older, onePatient), newest, nil),
		"one more excluded":                      disclosureOf(older, newest, span(100, 101)),
		"one removed, and many more excluded":    disclosureOf(span(1, 40), newest, span(100, 120)),
		"one of the drop, and many older ones":   disclosureOf(span(20, 40), span(41, 60), nil),
		"the drop withdrawn, and one older stay": disclosureOf(nil, span(1, 40), nil),
		"a reading that no stay keeps":           otherFindings,
	} {
		require.True(t, past.wouldExpose(next, least), what)
	}
	for what, next := range map[string]disclosure{
		"nothing":            disclosureOf(older, newest, nil),
		"ten of all sorts":   disclosureOf(join(rewritten(5, 10), span(10, 40)), newest, nil),
		"a drop":             disclosureOf(span(0, 60), span(60, 70), span(100, 101)),
		"the drop withdrawn": disclosureOf(nil, older, nil),
	} {
		require.False(t, past.wouldExpose(next, least), what)
	}
}

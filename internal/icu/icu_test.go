package icu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// numbered gives each row of the stays its position as heart rate.
func numbered(stays ...Stay) *Cohort {
	column := make([]float64, Pack(stays))
	for i := range column {
		column[i] = float64(i)
	}
	return &Cohort{Stays: stays, Columns: map[string][]float64{"HR": column}}
}

func TestExclusionsAtTheirEdges(t *testing.T) {
	c := numbered(
		Stay{ID: "short", Rows: 7},
		Stay{ID: "eight rows", Rows: 8},
		Stay{ID: "open", Rows: 9, Open: true},
		Stay{ID: "onset 13 h past", Rows: 10, Septic: true, Onset: 22},
		Stay{ID: "cut", Rows: 30, Septic: true, Onset: 7},
		Stay{ID: "on arrival", Rows: 10, Septic: true, Onset: 6},
		Stay{ID: "onset 12 h past", Rows: 10, Septic: true, Onset: 21},
	)
	require.Equal(t, Exclusions{Short: 1, Open: 1, LateOnset: 1, OnArrival: 1}, c.Exclude(7))
	require.Len(t, c.Stays, 3)
	for i, want := range [][]float64{{7, 14}, {34, 47}, {74, 83}} {
		rows := Of(&c.Stays[i], c.Columns["HR"])
		require.Equal(t, want, []float64{rows[0], rows[len(rows)-1]}, c.Stays[i].ID)
	}
	require.Len(t, c.Columns["HR"], c.Rows())
}

func TestLabelLeadsOnsetBySixHours(t *testing.T) {
	stay := Stay{Rows: 20, Septic: true, Onset: 10}
	require.Equal(t, []bool{false, true, true}, []bool{stay.Label(3), stay.Label(4), stay.Label(19)})
	require.False(t, (&Stay{Rows: 20}).Label(0))
}

func TestFingerprints(t *testing.T) {
	fingerprint := func(change func(*Cohort)) Stay {
		c := numbered(Stay{ID: "a", Rows: 12})
		change(c)
		c.Recognise()
		c.Fingerprint()
		return c.Stays[0]
	}
	plain := fingerprint(func(*Cohort) {})
	require.NotZero(t, plain.Digest)
	require.Equal(t, plain, fingerprint(func(c *Cohort) { c.Columns["Temp"] = Missing(12) }))
	for name, change := range map[string]func(*Cohort){
		"id":    func(c *Cohort) { c.Stays[0].ID = "b" },
		"onset": func(c *Cohort) { c.Stays[0].Septic = true },
		"group": func(c *Cohort) { c.Stays[0].Groups = []string{"x"} },
		"lab":   func(c *Cohort) { c.Columns["WBC"] = slices.Repeat([]float64{9}, 12) },
		"age":   func(c *Cohort) { c.Columns["Age"] = slices.Repeat([]float64{50}, 12) },
		"score": func(c *Cohort) { c.Columns[ScoreColumn("v")] = slices.Repeat([]float64{1}, 12) },
	} {
		changed := fingerprint(change)
		require.Equal(t, plain.Digest, changed.Digest, name)
		require.NotEqual(t, plain.Content, changed.Content, name)
	}
	require.NotEqual(t, plain.Digest, fingerprint(func(c *Cohort) { slices.Reverse(c.Columns["HR"]) }).Digest)
	require.Zero(t, fingerprint(func(c *Cohort) { c.Columns["HR"][0] = math.NaN() }).Digest, "too few readings to tell")
	require.Zero(t, fingerprint(func(c *Cohort) { c.Columns["HR"] = slices.Repeat([]float64{70}, 12) }).Digest, "a paced heart")
	require.NotZero(t, fingerprint(func(c *Cohort) { c.Columns = map[string][]float64{"Own": c.Columns["HR"]} }).Digest)
}

func TestFoldsFollowThePatient(t *testing.T) {
	counts := make([]int, 5)
	for i := range 5000 {
		stay := Stay{Site: "A", ID: "first", Patient: string(rune(i + 1))}
		again := Stay{Site: "A", ID: "second", Patient: stay.Patient}
		require.Equal(t, stay.Fold(1, "test", 5), again.Fold(1, "test", 5))
		counts[stay.Fold(1, "test", 5)]++
	}
	for _, count := range counts {
		require.InDelta(t, 1000, count, 100)
	}
}

func TestGroupsComeFromTheFirstRecordedValue(t *testing.T) {
	c := numbered(Stay{Rows: 2}, Stay{Rows: 1, Groups: []string{"", "", "ward 3", "own"}})
	c.Columns["Age"], c.Columns["Gender"] = []float64{math.NaN(), 65, 44.9}, []float64{0, 0, math.NaN()}
	c.Columns["Unit1"] = []float64{1, 1, 1}
	c.Group(4)
	require.Equal(t, []string{"65 to 79", "female", "medical ICU", ""}, c.Stays[0].Groups)
	require.Equal(t, []string{"under 45", "", "ward 3", "own"}, c.Stays[1].Groups)
}

func TestRoundKeepsAConvertedValueOnItsEdge(t *testing.T) {
	fahrenheit := 100.4
	require.Equal(t, 38.0, Round((fahrenheit-32)*5/9))
}

func TestRoundEqualsItsPlainForm(t *testing.T) {
	for i := -100_000; i <= 100_000; i++ {
		for _, value := range []float64{float64(i) / 2e6, float64(i) / 7, float64(i) * 9973} {
			if want := math.Round(value*1e6) / 1e6; Round(value) != want {
				t.Fatalf("%v rounds to %v, not %v", value, Round(value), want)
			}
		}
	}
}

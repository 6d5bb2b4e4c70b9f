package alert

import (
	"math"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
)

func TestFire(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		snooze int
		scores []float64
		want   []int
	}{
		"a score equal to the threshold is high": {3, []float64{4.999, 5}, []int{1}},
		"a score that stays high fires again":    {3, []float64{5, 5, 5, 5, 5, 5, 5}, []int{0, 3, 6}},
		"a snoozed row does not start a snooze":  {3, []float64{5, 0, 5, 0, 5}, []int{0, 4}},
		"no score is not high":                   {3, []float64{nan, nan, 9}, []int{2}},
		"without a snooze every high row fires":  {0, []float64{5, 5}, []int{0, 1}},
	} {
		if got := (Policy{Snooze: c.snooze}).Fire(c.scores, 5); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestTheWindowEndsBeforeOnset(t *testing.T) {
	for row, want := range map[int]bool{7: false, 8: true, 19: true, 20: false} {
		if (Policy{Window: 12}).Timely(row, 20) != want {
			t.Errorf("row %d: want %v", row, want)
		}
	}
}

func TestGain(t *testing.T) {
	stay := &icu.Stay{Septic: true, Onset: 20, Rows: 27}
	for hours, want := range map[int]float64{-20: -0.05, -13: -0.05, -12: 0, -9: 0.5, -6: 1, 0: 1.0/3 + 4.0/3, 3: 2, 4: 0} {
		if got := float64(Gain(stay, 20+hours)) / UtilityUnit; math.Abs(got-want) > 1e-12 {
			t.Errorf("%d h from onset: got %v, want %v", hours, got, want)
		}
	}
	// Rising by sixths to 1 gives 3.5, and by ninths from there to 2 gives 14.
	if got := BestGain(stay); got != 17.5*UtilityUnit {
		t.Errorf("best gain is %d", got)
	}
	if healthy := (&icu.Stay{Rows: 9}); Gain(healthy, 3) != -9 || BestGain(healthy) != 0 {
		t.Error("a non-septic alarm must cost 0.05, and silence be best")
	}
}

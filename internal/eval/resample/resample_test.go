package resample

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/forewarn/forewarn/internal/icu"
)

func patients(n int) []icu.Stay {
	stays := make([]icu.Stay, n)
	for i := range stays {
		stays[i] = icu.Stay{Site: "a", Patient: strconv.Itoa(i)}
	}
	return stays
}

func TestTotalsEqualAPlainLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, resamples := range []int{0, 1, 127, 128, 129, 300} {
		for _, largest := range []int{1, 17, maxFactor, 5 * maxFactor} {
			w, values, want := New(patients(1500), resamples, 3), make([]int, 1500), make([]int64, resamples+1)
			for stay := range values {
				values[stay] = random.IntN(2*largest+1) - largest
				want[0] += int64(values[stay])
				for r, weight := range w.Of(stay) {
					want[r+1] += int64(values[stay]) * int64(weight)
				}
			}
			if got := w.Total(func(stay int) int { return values[stay] }); !slices.Equal(got, want) {
				t.Errorf("%d resamples, values to %d: totals differ", resamples, largest)
			}
		}
	}
}

func TestAFullBatchDoesNotOverflow(t *testing.T) {
	stream := slices.Repeat([]uint8{maxWeight}, lanes)
	const short = math.MaxInt16 / maxWeight / batch
	for _, factor := range []int32{maxFactor, -maxFactor, short, -short} {
		var fast, portable [lanes]int64
		terms := slices.Repeat([]term{{0, factor}}, batch)
		addLanes(&fast, stream, terms, max(factor, -factor) == short)
		addLanesPortable(&portable, stream, terms)
		if fast != portable || fast[0] != int64(factor)*batch*maxWeight {
			t.Errorf("got %d and %d", fast[0], portable[0])
		}
	}
}

func TestAWeightDependsOnSeedResampleAndPatientAlone(t *testing.T) {
	stays := patients(50)
	all, one := New(stays, 100, 1), New([]icu.Stay{{Site: "a", ID: "another stay", Patient: "7"}}, 40, 1)
	if !slices.Equal(all.Of(7)[:40], one.Of(0)) {
		t.Error("a patient's weights changed with the cohort")
	}
	elsewhere := New([]icu.Stay{{Site: "b", Patient: "7"}}, 100, 1)
	if slices.Equal(all.Of(7), New(stays, 100, 2).Of(7)) || slices.Equal(all.Of(7), elsewhere.Of(0)) {
		t.Error("weights ignore the seed or the site")
	}
}

// The number drawn from n patients must be Poisson(n), and not foretell the next resample's.
func TestResamplesAreIndependentPoissonDraws(t *testing.T) {
	const n, resamples = 5000, 4000
	var drawn []float64
	for _, total := range New(patients(n), resamples, 1).Total(func(int) int { return 1 })[1:] {
		drawn = append(drawn, float64(total))
	}
	mean, variance := stat.MeanVariance(drawn, nil)
	if next := stat.Correlation(drawn[1:], drawn[:resamples-1], nil); math.Abs(mean/n-1) > 0.01 || math.Abs(variance/n-1) > 0.1 || math.Abs(next) > 0.07 {
		t.Errorf("mean %v, variance %v, correlation with the next %v", mean, variance, next)
	}
}

func TestShifts(t *testing.T) {
	w, influence := New(patients(3), 10, 1), []float64{0.5, -0.2, -0.3}
	for r, got := range w.Shifts(influence)[1:] {
		want := 0.0
		for stay, value := range influence {
			want += (float64(w.Of(stay)[r]) - 1) * value
		}
		if math.Abs(got-want) > 1e-4 {
			t.Errorf("resample %d: got %v, want %v", r, got, want)
		}
	}
}

package eval

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/icu"
)

var nan = math.NaN()

func settings(resamples int) Settings {
	return Settings{Policy: alert.Policy{Window: 12, Snooze: 12}, Target: 0.8, Resamples: resamples, Seed: 1, Groupings: icu.BuiltinGroupings}
}

// add appends a stay of its own patient. An onset of none makes it non-septic.
func (s *Scored) add(onset int, scores ...float64) *icu.Stay {
	id := fmt.Sprintf("patient%07d", len(s.Stays))
	stay := icu.Stay{Site: "a", ID: id, Patient: id, Start: len(s.Scores), Rows: len(scores)}
	if onset != none {
		stay.Septic, stay.Onset = true, onset
	}
	s.Stays, s.Scores = append(s.Stays, stay), append(s.Scores, scores...)
	return &s.Stays[len(s.Stays)-1]
}

const none = math.MinInt

// ward simulates risks that wander about a level of the patient's own, and rise before onset.
func ward(seed uint64, stays int, septicShare, signal float64) Scored {
	random := rand.New(rand.NewPCG(seed, 0))
	var s Scored
	for range stays {
		onset, scores := none, make([]float64, 12+random.IntN(55))
		if random.Float64() < septicShare {
			onset = 7 + random.IntN(80)
			scores = make([]float64, onset+4)
		}
		level, wander := 0.6*random.NormFloat64()-4, 0.0
		for t := range scores {
			wander = 0.8*wander + 0.3*random.NormFloat64()
			rise := 0.0
			if onset != none {
				rise = signal * max(0, 1-float64(max(0, onset-t))/24)
			}
			scores[t] = 1 / (1 + math.Exp(-level-wander-rise))
		}
		s.add(onset, scores...).Groups = []string{icu.AgeBands[random.IntN(4)], []string{"female", "male"}[random.IntN(2)], ""}
	}
	return s
}

// awkward draws a small cohort full of edge cases: ties, gaps, infinities, stays across several
// words of bits, patients with several stays, and onsets before or past the rows.
func awkward(random *rand.Rand) Scored {
	var s Scored
	distinct := []int{2, 7, 1000}[random.IntN(3)]
	for range 1 + random.IntN(25) {
		scores := make([]float64, 1+random.IntN([]int{4, 30, 140}[random.IntN(3)]))
		for t := range scores {
			scores[t] = float64(random.IntN(distinct)-distinct/3) / 4
			if random.IntN(8) == 0 {
				scores[t] = []float64{nan, nan, math.Copysign(0, -1), math.Inf(1), math.Inf(-1)}[random.IntN(5)]
			}
		}
		onset := none
		if random.IntN(2) == 0 {
			onset = random.IntN(len(scores)+15) - 3
		}
		s.add(onset, scores...).Patient = fmt.Sprint(random.IntN(30))
	}
	return s
}

// redrawn is resample r as a cohort of its own, with each stay as often as it is drawn.
func redrawn(j *judge, r int) Scored {
	if r == 0 {
		return j.Scored
	}
	var s Scored
	for i := range j.Stays {
		for range j.weights.Of(i)[r-1] {
			stay := s.add(none, icu.Of(&j.Stays[i], j.Scores)...)
			stay.Septic, stay.Onset = j.Stays[i].Septic, j.Stays[i].Onset
		}
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func restored[T any, P interface {
	*T
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}](value P) P {
	back := P(new(T))
	return must(back, back.UnmarshalBinary(must(value.MarshalBinary())))
}

// judged runs a continuous score through every step but Merge, storing each result on the way.
func judged(tb testing.TB, name string, s Scored, perSlice int, with Settings) Judged {
	j := Judged{Name: name, Baseline: name == Random || name == Timetable || name == AlwaysOn}
	for part := range slices.Chunk(Thresholds(nil, slices.Clone(s.Scores), nil), perSlice) {
		j.Slices = append(j.Slices, restored(must(Sweep(tb.Context(), s, part, with))))
	}
	traits := Traits{Probability: true}
	if threshold, ok := Freeze(j.Slices, with); ok {
		traits.Frozen = &Frozen{Threshold: threshold, Basis: Hindsight}
	}
	j.Assessment = restored(must(Assess(tb.Context(), s, traits, with)))
	return j
}

func alone(tb testing.TB, s Scored, with Settings) (*Site, *System) {
	site := must(Merge([]Judged{judged(tb, "model", s, 1000, with)}, with))
	return site, &site.Systems[0]
}

func rescored(s Scored, score func(stay *icu.Stay, t int) float64) Scored {
	s.Scores = make([]float64, 0, len(s.Scores))
	for i := range s.Stays {
		for t := range s.Stays[i].Rows {
			s.Scores = append(s.Scores, score(&s.Stays[i], t))
		}
	}
	return s
}

func text(value any) string { return string(must(json.Marshal(value))) }

func near[N ~float64](t *testing.T, what string, got N, want, tolerance float64) {
	t.Helper()
	if g := float64(got); g != want && !(math.Abs(g-want) <= tolerance) && (!math.IsNaN(g) || !math.IsNaN(want)) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

package eval

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
)

// BenchmarkStudy judges six continuous scores and five rules on a site as large as the challenge's two.
func BenchmarkStudy(b *testing.B) {
	s, with := ward(1, 30000, 0.07, 1.5), settings(1000)
	rule := rescored(s, func(stay *icu.Stay, t int) float64 { return min(12, math.Floor(100*s.Scores[stay.Start+t])) })
	quantiles := Thresholds(nil, slices.Clone(s.Scores), nil)
	points := Thresholds([]float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, nil, nil)
	var site *Site
	for b.Loop() {
		var systems []Judged
		for k := range 11 {
			scored, thresholds := s, quantiles
			if k >= 6 {
				scored, thresholds = rule, points
			}
			slice := restored(must(Sweep(b.Context(), scored, thresholds, with)))
			threshold, _ := Freeze([]*Slice{slice}, with)
			traits := Traits{Probability: k < 4, Frozen: &Frozen{Threshold: threshold}}
			systems = append(systems, Judged{fmt.Sprint(k), k >= 8, []*Slice{slice}, restored(must(Assess(b.Context(), scored, traits, with)))})
		}
		site = must(Merge(systems, with))
	}
	b.ReportMetric(float64(len(text(site)))/1000, "kB-JSON")
}

func BenchmarkOneSystem(b *testing.B) {
	for _, stays := range []int{30000, 1000000} {
		b.Run(fmt.Sprint(stays), func(b *testing.B) {
			s, with := ward(1, stays, 0.07, 1.5), settings(1000)
			thresholds := Thresholds(nil, slices.Clone(s.Scores), nil)
			for name, step := range map[string]func(){
				"thresholds": func() { Thresholds(nil, s.Scores, nil) },
				"sweep":      func() { must(Sweep(b.Context(), s, thresholds, with)) },
				"assess": func() {
					must(Assess(b.Context(), s, Traits{Probability: true, Frozen: &Frozen{Threshold: thresholds[130]}}, with))
				},
			} {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						step()
					}
				})
			}
		})
	}
}

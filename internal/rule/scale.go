package rule

import "math"

// Scale is an item's bands as a step function: points[k] holds from cuts[k−1] up to cuts[k].
type Scale struct {
	cuts   []float64
	points []float64
}

func newScale(bands []Band) Scale {
	scale := Scale{cuts: cutsOf(bands)}
	for _, from := range append([]float64{math.Inf(-1)}, scale.cuts...) {
		points, _ := pointsAt(bands, from)
		scale.points = append(scale.points, points)
	}
	// Most cuts of a printed chart only bound the sliver between two bands.
	kept := 0
	for k, cut := range scale.cuts {
		if scale.points[k+1] != scale.points[kept] {
			scale.cuts[kept], scale.points[kept+1] = cut, scale.points[k+1]
			kept++
		}
	}
	return Scale{cuts: scale.cuts[:kept], points: scale.points[:kept+1]}
}

// Points gives a value's points, and none for NaN.
func (s Scale) Points(value float64) float64 {
	if math.IsNaN(value) {
		return 0
	}
	step := 0
	for _, cut := range s.cuts {
		if value >= cut {
			step++
		}
	}
	return s.points[step]
}

// AddPoints adds to each of one stay's totals the points of its latest measurement.
func AddPoints[F float32 | float64](scale Scale, totals []F, measured []float64) {
	var points F
	totals = totals[:len(measured)]
	for t, value := range measured {
		if !math.IsNaN(value) {
			points = F(scale.Points(value))
		}
		totals[t] += points
	}
}

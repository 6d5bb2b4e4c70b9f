package system

import (
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// jitter adds noise to the training values of vitals and labs. A carried lab is the same for many
// rows, so without noise the trees would learn to recognise single septic patients by it.
type jitter struct {
	deviations []float32 // by feature, the noise's standard deviation
	seed       uint64
}

func (r *recipe) deviations(sample [][]float32) []float32 {
	deviations := make([]float32, len(sample))
	for k, column := range sample {
		measuresBody := !r.stored.CountsEvents(k) && !slices.ContainsFunc(pick(r.variables, r.stored.Reads(k)), func(v icu.Variable) bool {
			return v.Kind != icu.Vital && v.Kind != icu.Lab
		})
		if measuresBody && r.settings.Jitter > 0 {
			deviations[k] = float32(r.settings.Jitter) * interquartileRange(column)
		}
	}
	return deviations
}

func interquartileRange(column []float32) float32 {
	known := slices.DeleteFunc(slices.Clone(column), func(value float32) bool { return math.IsNaN(float64(value)) })
	if len(known) == 0 {
		return 0
	}
	slices.Sort(known)
	return known[len(known)*3/4] - known[len(known)/4]
}

// shake disturbs the first count rows of columns, which are the training rows from at on.
func (j jitter) shake(columns [][]float32, at, count int) {
	// The difference of two uniform 16-bit draws has a standard deviation of 2¹⁶/√6.
	unit := float32(math.Sqrt(6) / (1 << 16))
	for k, deviation := range j.deviations {
		if deviation == 0 {
			continue
		}
		stream := seeded.Next(j.seed, uint64(k))
		for row := range columns[k][:count] {
			bits := seeded.Next(stream, uint64(at+row))
			columns[k][row] += deviation * unit * float32(int32(uint16(bits))-int32(bits>>48))
		}
	}
}

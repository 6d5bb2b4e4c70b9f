package feature

import "math"

// These kernels read one stay's measurements of one variable. Whether an hour was measured is
// too erratic to branch on, so they choose between integers, which compiles to conditional moves.

var unknown = float32(math.NaN())

// numberBits is the most that a float32's bits can be with the sign shifted out: more is NaN.
const numberBits = 0xff << 24

func narrow(out []float32, measured []float64) {
	for t, value := range measured[:len(out)] {
		out[t] = float32(value)
	}
}

// carry gives each row the latest measurement, and leading before the first.
func carry(out []float32, measured []float64, leading float32) {
	last := math.Float32bits(leading)
	for t, value := range measured[:len(out)] {
		bits := math.Float32bits(float32(value))
		if bits<<1 <= numberBits {
			last = bits
		}
		out[t] = math.Float32frombits(last)
	}
}

// step is the latest measurement less the one before it.
func step(out []float32, measured []float64) {
	last, change := math.NaN(), unknown
	for t, value := range measured[:len(out)] {
		if !math.IsNaN(value) {
			last, change = value, float32(value-last)
		}
		out[t] = change
	}
}

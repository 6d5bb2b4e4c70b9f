package feature

import "math"

// These kernels read one stay's measurements of one variable. Whether an hour was measured is
// too erratic to branch on, so they choose between integers, which compiles to conditional moves.

var unknown = float32(math.NaN())

const infinityBits64 = 0x7ff << 52

// seen is 1 for a measurement and 0 for NaN.
func seen(value float64) int {
	if math.Float64bits(value)&^(1<<63) <= infinityBits64 {
		return 1
	}
	return 0
}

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
		if bits<<1 <= 0xff<<24 {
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

// age is the hours since the latest measurement, at most limit, which it also is before the first.
func age(out []float32, measured []float64, limit int) {
	hours := limit
	for t, value := range measured[:len(out)] {
		hours = min(hours+1, limit) & (seen(value) - 1)
		out[t] = float32(hours)
	}
}

// rate is the share of the last window rows that were measured; early rows look back on fewer.
func rate(out []float32, measured []float64, window int) {
	measured = measured[:len(out)]
	count, early := 0, min(window, len(out))
	for t, value := range measured[:early] {
		count += seen(value)
		out[t] = float32(count) / float32(t+1)
	}
	for t := early; t < len(out); t++ {
		count += seen(measured[t]) - seen(measured[t-window])
		out[t] = float32(count) / float32(window)
	}
}

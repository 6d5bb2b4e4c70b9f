package feature

import "math"

// These kernels read one stay's measurements of one variable. Whether an hour was measured is
// too erratic to branch on, so they choose between integers, which compiles to conditional moves.

var unknown = float32(math.NaN())

// The bits of 1, and the most that a number's bits can be with the sign shifted out: more is NaN.
const (
	oneBits      = 0x7f << 23
	numberBits32 = 0xff << 24
	numberBits64 = 0x7ff << 53
)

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
		if bits<<1 <= numberBits32 {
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

// markMeasured sets the rows that have a measurement to 1.
func markMeasured(out []float32, measured []float64) {
	for t, value := range measured[:len(out)] {
		bits := math.Float32bits(out[t])
		if math.Float64bits(value)<<1 <= numberBits64 {
			bits = oneBits
		}
		out[t] = math.Float32frombits(bits)
	}
}

// chartingSummaries read the marks of markMeasured.
var chartingSummaries = map[string]summary{
	"age":  {"hours since measured (at most %d)", age},
	"rate": {"share of the last %d h measured", rate},
}

// age is the hours since the latest measurement, at most limit, which it also is before the first.
func age(out, marks []float32, limit int) {
	hours := limit
	for t, mark := range marks[:len(out)] {
		hours = min(hours+1, limit) & (int(mark) - 1)
		out[t] = float32(hours)
	}
}

// rate is the share of the last window rows that were measured; early rows look back on fewer.
func rate(out, marks []float32, window int) {
	marks = marks[:len(out)]
	var count, rows float32
	for t, mark := range marks[:min(window, len(out))] {
		count, rows = count+mark, rows+1
		out[t] = count / rows
	}
	for t := window; t < len(out); t++ {
		count += marks[t] - marks[t-window]
		out[t] = count / rows
	}
}

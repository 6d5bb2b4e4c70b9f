package feature

import "math"

// summary reads the last window rows of one stay's series, or as many as there are so far.
type summary struct {
	words  string
	kernel func(out, in []float32, window int)
}

var summaries = map[string]summary{
	"mean":   {"%d h mean", mean},
	"min":    {"%d h lowest", func(out, in []float32, window int) { extreme(out, in, window, 0) }},
	"max":    {"%d h highest", func(out, in []float32, window int) { extreme(out, in, window, -1) }},
	"dev":    {"less its %d h mean", deviation},
	"rise":   {"less its %d h lowest", rise},
	"change": {"change over %d h", change},
	"slope":  {"hourly slope over %d h", slope},
}

// mean leaves out unknown values. Its running sum is exact for values of a clinical range,
// as float64 has 29 bits more than the values have.
func mean(out, in []float32, window int) {
	in = in[:len(out)]
	sum, count := 0.0, 0.0
	for t, value := range in {
		entering := 0.0
		if !math.IsNaN(float64(value)) {
			entering = float64(value)
			count++
		}
		if t >= window && !math.IsNaN(float64(in[t-window])) {
			entering -= float64(in[t-window])
			count--
		}
		sum += entering
		out[t] = unknown
		if count > 0 {
			out[t] = float32(sum / count)
		}
	}
}

func deviation(out, in []float32, window int) {
	mean(out, in, window)
	subtractFrom(in, out)
}

func rise(out, in []float32, window int) {
	extreme(out, in, window, 0)
	subtractFrom(in, out)
}

// subtractFrom replaces out with in − out.
func subtractFrom(in, out []float32) {
	for t, value := range in[:len(out)] {
		out[t] = value - out[t]
	}
}

// change is unknown until the stay has a row that lies window hours back.
func change(out, in []float32, window int) {
	early := min(window, len(out))
	for t := range early {
		out[t] = unknown
	}
	for t := early; t < len(out); t++ {
		out[t] = in[t] - in[t-window]
	}
}

// slope is zero until the stay has a row that lies window hours back.
func slope(out, in []float32, window int) {
	early := min(window, len(out))
	clear(out[:early])
	for t := early; t < len(out); t++ {
		out[t] = (in[t] - in[t-window]) / float32(window)
	}
}

// extreme is the running minimum or, with flip −1, maximum, by van Herk's method: cut into
// stretches of one window, a row's window is a tail of the stretch before and a head of its own.
// Values are compared as integers, which takes no branches.
func extreme(out, in []float32, window int, flip int32) {
	var tails [maxWindow + 1]int32 // tails[k] is the least of the last stretch from its row k on
	for k := range tails[:window+1] {
		tails[k] = math.MaxInt32
	}
	for from := 0; from < len(out); from += window {
		stretch := in[from:min(from+window, len(out))]
		head := int32(math.MaxInt32)
		for k, value := range stretch {
			bits := int32(math.Float32bits(value))
			key := ordered(bits) ^ flip
			if bits&math.MaxInt32 > 0xff<<23 {
				key = math.MaxInt32 // itself the key of a NaN, either way up
			}
			head = min(head, key)
			out[from+k] = math.Float32frombits(uint32(ordered(min(head, tails[k+1]) ^ flip)))
			tails[k] = key
		}
		tail := int32(math.MaxInt32)
		for k := len(stretch) - 1; k > 0; k-- {
			tail = min(tail, tails[k])
			tails[k] = tail
		}
	}
}

// ordered maps a float's bits to an integer that sorts as the float does, and back.
func ordered(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

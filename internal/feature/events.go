package feature

import (
	"math"

	"github.com/forewarn/forewarn/internal/icu"
)

// event happens in an hour in which one of the variables is measured strictly between the bounds.
type event struct {
	label        string
	variables    []string
	above, below float64
}

func measurementOf(label string, variables ...string) event {
	return event{label + " measured", variables, math.Inf(-1), math.Inf(1)}
}

func readingAbove(label, variable string, bound float64) event {
	return event{label, []string{variable}, bound, math.Inf(1)}
}

func readingBelow(label, variable string, bound float64) event {
	return event{label, []string{variable}, math.Inf(-1), bound}
}

// events are the named ones; each variable is also the event of its being measured.
//
// Hospitals differ in which variables they chart for the same act of care, such as ventilation.
// So how often any of them was measured travels better than how often each was.
var events = map[string]event{
	"any_ventilator": measurementOf("inspired oxygen or end-tidal CO2", "FiO2", "EtCO2"),
	"any_gas":        measurementOf("blood gas", "pH", "PaCO2", "BaseExcess", "SaO2"),
	"any_support":    measurementOf("ventilator value or blood gas", "FiO2", "EtCO2", "pH", "PaCO2", "BaseExcess", "SaO2"),
	// Glucose and inspired oxygen are mostly read at the bedside.
	"any_lab": measurementOf("any lab", without(challengeInputs(icu.Lab), "FiO2", "Glucose")...),

	"temp_raised": readingAbove("temperature above 37.5", "Temp", 37.5),
	"temp_high":   readingAbove("temperature above 38", "Temp", 38),
	"temp_low":    readingBelow("temperature below 36", "Temp", 36),
	"hr_high":     readingAbove("heart rate above 100", "HR", 100),
	"resp_high":   readingAbove("respiratory rate above 24", "Resp", 24),
	"map_low":     readingBelow("mean arterial pressure below 65", "MAP", 65),
	"sbp_high":    readingAbove("systolic pressure above 160", "SBP", 160),
	"o2sat_low":   readingBelow("oxygen saturation below 92", "O2Sat", 92),
	"o2sat_full":  readingAbove("oxygen saturation above 99", "O2Sat", 99),
	"fio2_high":   readingAbove("inspired oxygen above 0.5", "FiO2", 0.5),
}

// mark sets to 1 the rows at which the measurements show the event. It compiles without a branch.
func (e *event) mark(out []float32, measured []float64) {
	one, above, below := math.Float32bits(1), e.above, e.below
	for t, value := range measured[:len(out)] {
		var low, high uint32
		if value > above {
			low = one
		}
		if value < below {
			high = one
		}
		out[t] = math.Float32frombits(math.Float32bits(out[t]) | low&high)
	}
}

// eventSummaries read an event's marks.
var eventSummaries = map[string]summary{
	"age":  {"hours since (at most %d)", age},
	"gap":  {"hours between the last two (at most %d)", gap},
	"rate": {"share of the last %d h", rate},
}

// age is the hours since the latest event, at most limit, which it also is before the first.
func age(out, marks []float32, limit int) {
	hours := limit
	for t, mark := range marks[:len(out)] {
		hours = min(hours+1, limit) & (int(mark) - 1)
		out[t] = float32(hours)
	}
}

// gap is the hours between the last two events, at most limit, and unknown before the second.
func gap(out, marks []float32, limit int) {
	latest, hours := -1, unknown
	for t, mark := range marks[:len(out)] {
		if mark > 0 {
			if latest >= 0 {
				hours = float32(min(t-latest, limit))
			}
			latest = t
		}
		out[t] = hours
	}
}

// rate is the share of the last window rows that had the event; early rows look back on fewer.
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

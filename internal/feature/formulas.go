package feature

import (
	"math"

	"github.com/forewarn/forewarn/internal/rule"
)

// formula combines other features of the same row, folding each input into the first.
type formula struct {
	label   string
	inputs  []string
	fold    func(out, in []float32)
	average bool
}

var formulas = map[string]formula{
	"shock_index":     {label: "shock index", inputs: []string{"HR_last", "SBP_last"}, fold: divide},
	"pulse_pressure":  {label: "pulse pressure", inputs: []string{"SBP_last", "DBP_last"}, fold: subtract},
	"bun_creatinine":  {label: "urea nitrogen over creatinine", inputs: []string{"BUN_last", "Creatinine_last"}, fold: divide},
	"o2sat_fio2":      {label: "oxygen saturation over inspired oxygen", inputs: []string{"O2Sat_last", "FiO2_last"}, fold: divide},
	"vitals_measured": {label: "share of six vitals measured in the last 5 h", inputs: Apply(TrendVitals, "rate5"), fold: add, average: true},
}

var scoreLabels = map[string]string{"news2": "NEWS2", "sirs": "SIRS criteria met", "qsofa": "qSOFA", "mews": "MEWS"}

// scoreNamed returns the built-in rule of that name, if any, and its label.
func scoreNamed(name string) (*rule.Rule, string) { return rule.Builtin(name), scoreLabels[name] }

func add(out, in []float32) {
	for t, value := range in[:len(out)] {
		out[t] += value
	}
}

func subtract(out, in []float32) {
	for t, value := range in[:len(out)] {
		out[t] -= value
	}
}

// divide leaves a ratio unknown where it is not finite.
func divide(out, in []float32) {
	for t, value := range in[:len(out)] {
		ratio := out[t] / value
		if ratio > math.MaxFloat32 || ratio < -math.MaxFloat32 || value == 0 {
			ratio = unknown
		}
		out[t] = ratio
	}
}

package feature

import (
	"math"
	"slices"
	"sync"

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
	"shock_index":    {label: "shock index", inputs: []string{"HR_last", "SBP_last"}, fold: divide},
	"pulse_pressure": {label: "pulse pressure", inputs: []string{"SBP_last", "DBP_last"}, fold: subtract},
	"bun_creatinine": {label: "urea nitrogen over creatinine", inputs: []string{"BUN_last", "Creatinine_last"}, fold: divide},
	"o2sat_fio2":     {label: "oxygen saturation over inspired oxygen", inputs: []string{"O2Sat_last", "FiO2_last"}, fold: divide},
	"hospital_hours": {label: "time in hospital", inputs: []string{"ICULOS_last", "HospAdmTime_last"}, fold: subtract},
	"vitals_charted": {label: "share of six vitals measured in the last 5 h", inputs: Apply(TrendVitals, "rate5"), fold: add, average: true},
}

// score is a rule's total as a feature.
type score struct {
	label string
	rule  *rule.Rule
}

var scores = sync.OnceValue(func() map[string]score {
	// Few sites chart oxygen and consciousness, so a model that leaves them out travels better.
	vitalItems := slices.DeleteFunc(slices.Clone(rule.Builtin("news2").Items), func(item rule.Item) bool {
		return !slices.Contains(TrendVitals, item.Variable)
	})
	return map[string]score{
		"news2":        {"NEWS2", rule.Builtin("news2")},
		"news2_vitals": {"NEWS2 of the vitals", &rule.Rule{Items: vitalItems}},
		"sirs":         {"SIRS criteria met", rule.Builtin("sirs")},
		"qsofa":        {"qSOFA", rule.Builtin("qsofa")},
		"sofa_partial": {"SOFA of kidneys, liver, platelets and pressure", rule.Builtin("sofa_partial")},
		"mews":         {"MEWS", rule.Builtin("mews")},
	}
})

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

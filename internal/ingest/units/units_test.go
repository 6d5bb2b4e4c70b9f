package units

import (
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
)

func TestConversions(t *testing.T) {
	for _, c := range []struct {
		variable, unit string
		from, to       float64
	}{
		{"Temp", "°F", 100.4, 38}, {"Temp", "Deg. F", 96.8, 36}, {"Temp", "\xb0F", 98.6, 37}, {"Temp", "[degF]", 98.6, 37}, {"Temp", "Cel", 36.1, 36.1},
		{"FiO2", "%", 21, 0.21}, {"Creatinine", "µmol/l", 176.84, 2}, {"Glucose", "mmol/L", 10, 180.16}, {"Lactate", "mg/dL", 18.016, 2},
		{"Hgb", "g/L", 120, 12}, {"WBC", "x10^9/L", 12, 12}, {"WBC", "10*3/uL", 12, 12}, {"WBC", "/uL", 12000, 12}, {"PaCO2", "kPa", 10, 75.0062},
		{"TroponinI", "ng/L", 40, 0.04}, {"Hct", "L/L", 0.4, 40}, {"SBP", "mm[Hg]", 120, 120}, {"pH", "(no units)", 7.4, 7.4}, {"OnOxygen", "L/min", 0.5, 1},
	} {
		variable, _ := icu.Find(icu.Builtin, c.variable)
		if unit, err := Find(variable, c.unit); err != nil || unit.Convert(c.from) != c.to {
			t.Errorf("%v %s of %s: got %v, %v", c.from, c.unit, c.variable, unit.Convert(c.from), err)
		}
	}
}

func TestEveryScaleIsOfAVariable(t *testing.T) {
	for name, scale := range scales {
		variable, known := icu.Find(icu.Builtin, name)
		if _, err := Find(variable, "furlongs"); !known || err == nil || len(scale.Others) > MaxOthers {
			t.Errorf("%s: known %v, %v, %d other units", name, known, err, len(scale.Others))
		}
	}
}

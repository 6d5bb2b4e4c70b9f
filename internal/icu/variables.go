package icu

import (
	"math"
	"slices"
	"strings"
)

// Kind says how a variable comes to be recorded.
type Kind uint8

// The kinds of variable. Own is one that a study declares.
const (
	Own Kind = iota
	Vital
	Lab
	Demographic
	Clock
	Assessment
)

// Variable is something recorded about a stay. A value outside [Min, Max] is impossible.
type Variable struct {
	Name  string  `json:"name"`
	Label string  `json:"label"`
	Unit  string  `json:"unit"`
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Kind  Kind    `json:"kind"`
}

// Possible reports whether a patient can have the value. NaN is not possible.
func (v *Variable) Possible(value float64) bool { return value >= v.Min && value <= v.Max }

// Challenge lists the 40 inputs of the PhysioNet 2019 challenge in its column order, with the
// units that its values have.
var Challenge = []Variable{
	{"HR", "heart rate", "/min", 10, 350, Vital},
	{"O2Sat", "oxygen saturation", "%", 10, 100, Vital},
	{"Temp", "temperature", "°C", 20, 50, Vital},
	{"SBP", "systolic pressure", "mmHg", 10, 350, Vital},
	{"MAP", "mean arterial pressure", "mmHg", 10, 350, Vital},
	{"DBP", "diastolic pressure", "mmHg", 5, 350, Vital},
	{"Resp", "respiratory rate", "/min", 1, 120, Vital},
	{"EtCO2", "end-tidal CO2", "mmHg", 1, 200, Vital},
	{"BaseExcess", "base excess", "mmol/L", -60, 100, Lab},
	{"HCO3", "bicarbonate", "mmol/L", 0, 100, Lab},
	{"FiO2", "inspired oxygen", "fraction", 0.2, 1, Lab},
	{"pH", "pH", "", 6, 8.5, Lab},
	{"PaCO2", "arterial CO2", "mmHg", 1, 300, Lab},
	{"SaO2", "arterial oxygen saturation", "%", 10, 100, Lab},
	{"AST", "AST", "IU/L", 0, 100000, Lab},
	{"BUN", "urea nitrogen", "mg/dL", 0, 500, Lab},
	{"Alkalinephos", "alkaline phosphatase", "IU/L", 0, 20000, Lab},
	{"Calcium", "calcium", "mg/dL", 0.1, 40, Lab},
	{"Chloride", "chloride", "mmol/L", 20, 200, Lab},
	{"Creatinine", "creatinine", "mg/dL", 0, 80, Lab},
	{"Bilirubin_direct", "direct bilirubin", "mg/dL", 0, 100, Lab},
	{"Glucose", "glucose", "mg/dL", 1, 3000, Lab},
	{"Lactate", "lactate", "mmol/L", 0, 60, Lab},
	{"Magnesium", "magnesium", "mg/dL", 0, 30, Lab},
	{"Phosphate", "phosphate", "mg/dL", 0, 50, Lab},
	{"Potassium", "potassium", "mmol/L", 0.5, 30, Lab},
	{"Bilirubin_total", "total bilirubin", "mg/dL", 0, 120, Lab},
	{"TroponinI", "troponin I", "ng/mL", 0, 2000, Lab},
	{"Hct", "haematocrit", "%", 2, 90, Lab},
	{"Hgb", "haemoglobin", "g/dL", 0.5, 35, Lab},
	{"PTT", "partial thromboplastin time", "s", 1, 500, Lab},
	{"WBC", "white cell count", "10³/µL", 0.05, 500, Lab},
	{"Fibrinogen", "fibrinogen", "mg/dL", 1, 3000, Lab},
	{"Platelets", "platelets", "10³/µL", 0, 5000, Lab},
	{"Age", "age", "years", 0, 130, Demographic},
	{"Gender", "male sex", "", 0, 1, Demographic},
	{"Unit1", "in a medical ICU", "", 0, 1, Demographic},
	{"Unit2", "in a surgical ICU", "", 0, 1, Demographic},
	{"HospAdmTime", "hospital admission, from ICU admission", "h", -100000, 100000, Clock},
	{"ICULOS", "time in the ICU", "h", 0, 100000, Clock},
}

// Builtin is Challenge plus the bedside assessments, which a site must supply itself: they are
// never inferred from other variables. AVPU counts from 0 (alert) to 3 (unresponsive).
var Builtin = append(slices.Clone(Challenge),
	Variable{"OnOxygen", "on oxygen", "", 0, 1, Assessment},
	Variable{"GCS", "Glasgow coma scale", "", 3, 15, Assessment},
	Variable{"AVPU", "AVPU level", "", 0, 3, Assessment},
)

// Find looks a variable up by name, in any letter case.
func Find(variables []Variable, name string) (Variable, bool) {
	for _, variable := range variables {
		if strings.EqualFold(variable.Name, name) {
			return variable, true
		}
	}
	return Variable{}, false
}

// Round gives a measurement its six decimals, so that 100.4 °F is not above 38 °C.
func Round(value float64) float64 {
	if math.Abs(value) >= 1e9 {
		return value // float64 has no seventh decimal to lose here
	}
	// RoundToEven is one instruction, and differs from Round only at a tie.
	millionths := math.RoundToEven(value * 1e6)
	if math.Abs(float64(value*1e6)-millionths) == 0.5 {
		millionths = math.Round(value * 1e6)
	}
	return millionths / 1e6
}

package simulate

// The groups in which values are recorded together.
const (
	monitor = iota
	thermometer
	bloodGas
	chemistry
	bloodCount
	liverPanel
	clotting
	fingerPrick
	panels
)

// hourlyChance is how often each lab panel is drawn for a patient who looks well.
var hourlyChance = [panels]float64{
	bloodGas: 0.05, chemistry: 0.065, bloodCount: 0.06, liverPanel: 0.012, clotting: 0.03, fingerPrick: 0.14,
}

// signal is how one variable behaves. Spreads and effects are in its unit or, for a skewed
// variable, on the scale of its logarithm.
type signal struct {
	name            string
	panel           int
	share           float64 // of its panel's draws
	typical         float64
	between, within float64 // standard deviations: between patients, and of a patient's readings
	frailty         float64
	effect          state
	steps           float64 // per unit: 10 records one decimal
	skewed          bool
}

var signals = []signal{
	{"HR", monitor, 1, 82, 11, 7, 3, state{10, 9, 4, 14}, 1, false},
	{"O2Sat", monitor, 0.98, 97.6, 1.3, 1.5, -0.4, state{0, -0.3, -2.6, 0}, 1, false},
	{"Temp", thermometer, 1, 36.85, 0.35, 0.35, 0, state{0.95, 0, 0, -0.2}, 10, false},
	{"SBP", monitor, 0.96, 123, 14, 12, -2, state{-2, -14, 2, -15}, 1, false},
	{"MAP", monitor, 0.98, 81, 9, 8, -1.5, state{-1.5, -10, 1, -10}, 1, false},
	{"DBP", monitor, 0.8, 61, 8, 7, -1, state{-1.5, -8, 1, -7}, 1, false},
	{"Resp", monitor, 0.96, 17.6, 2.6, 2.9, 0.7, state{1.5, 1, 4.5, 0.5}, 1, false},
	{"EtCO2", monitor, 0.08, 34, 5, 3, 0, state{0, -3, 2, -1}, 1, false},
	{"BaseExcess", bloodGas, 1, 0, 2.6, 1.6, -0.5, state{0, -3, 0, -1}, 1, false},
	{"HCO3", chemistry, 1, 24.5, 3, 1.5, -0.5, state{0, -2.5, 0.5, -0.5}, 1, false},
	{"FiO2", bloodGas, 1, 0.42, 0.18, 0.14, 0.04, state{0, 0, 0.3, 0}, 20, true},
	{"pH", bloodGas, 1, 7.39, 0.04, 0.035, -0.005, state{0, -0.04, -0.02, -0.01}, 100, false},
	{"PaCO2", bloodGas, 0.9, 40, 5.5, 4, 0.5, state{-1, -2, 4, 0}, 1, false},
	{"SaO2", bloodGas, 0.5, 96, 1.8, 2, -0.4, state{0, 0, -3, 0}, 1, false},
	{"AST", liverPanel, 1, 42, 0.8, 0.2, 0.2, state{0.1, 0.5, 0, 0.1}, 1, true},
	{"BUN", chemistry, 1, 18, 0.45, 0.1, 0.25, state{0.05, 0.25, 0, 0.1}, 1, true},
	{"Alkalinephos", liverPanel, 1, 78, 0.45, 0.1, 0.1, state{0.1, 0, 0, 0}, 1, true},
	{"Calcium", chemistry, 0.8, 8.4, 0.55, 0.3, -0.1, state{-0.15, -0.15, 0, -0.1}, 10, false},
	{"Chloride", chemistry, 1, 105, 4.3, 2, 0, state{0, 1, 0, 1}, 1, false},
	{"Creatinine", chemistry, 1, 0.98, 0.4, 0.08, 0.25, state{0.03, 0.3, 0, 0.05}, 10, true},
	{"Bilirubin_direct", liverPanel, 0.15, 0.4, 0.9, 0.15, 0.2, state{0.2, 0.2, 0, 0}, 10, true},
	{"Glucose", fingerPrick, 1, 126, 0.17, 0.2, 0.02, state{0.08, 0.04, 0, 0.03}, 1, true},
	{"Lactate", bloodGas, 0.55, 1.5, 0.33, 0.22, 0.08, state{0.1, 0.5, 0.05, 0.25}, 10, true},
	{"Magnesium", chemistry, 0.9, 2, 0.25, 0.2, 0, state{}, 10, false},
	{"Phosphate", chemistry, 0.65, 3.3, 0.25, 0.15, 0.06, state{0, 0.08, 0, 0}, 10, true},
	{"Potassium", chemistry, 1, 4.1, 0.35, 0.35, 0.08, state{0, 0.15, 0, 0}, 10, false},
	{"Bilirubin_total", liverPanel, 0.9, 0.8, 0.65, 0.12, 0.2, state{0.2, 0.2, 0, 0}, 10, true},
	{"TroponinI", liverPanel, 0.2, 0.2, 1.6, 0.4, 0.3, state{0, 0.5, 0, 0.2}, 100, true},
	{"Hct", bloodCount, 1, 32, 4.2, 1.8, -1, state{0, 0, 0, -5}, 10, false},
	{"Hgb", bloodCount, 0.95, 10.7, 1.5, 0.6, -0.35, state{0, 0, 0, -1.7}, 10, false},
	{"PTT", clotting, 1, 33, 0.25, 0.15, 0.05, state{0.05, 0.1, 0, 0.1}, 10, true},
	{"WBC", bloodCount, 0.95, 9.6, 0.32, 0.13, 0.03, state{0.42, 0.05, 0, 0.05}, 10, true},
	{"Fibrinogen", clotting, 0.2, 260, 0.35, 0.12, 0, state{0.3, 0, 0, -0.25}, 1, true},
	{"Platelets", bloodCount, 0.95, 195, 0.38, 0.1, -0.08, state{-0.1, -0.2, 0, -0.15}, 1, true},
}

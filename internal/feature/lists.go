package feature

import (
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
)

// TrendVitals are the vitals whose levels and slopes the paper's model reads.
var TrendVitals = []string{"HR", "O2Sat", "Temp", "SBP", "MAP", "Resp"}

// Apply names the features that each of the suffixes makes of each subject.
func Apply(subjects []string, suffixes ...string) []string {
	var names []string
	for _, suffix := range suffixes {
		for _, subject := range subjects {
			names = append(names, subject+"_"+suffix)
		}
	}
	return names
}

// Trend lists the paper's 14 features.
func Trend() []string {
	return append(Apply(TrendVitals, "last", "slope4"), "Age_last", "vitals_charted")
}

// Rolling lists the blog's 48 features.
func Rolling() []string {
	inputs := without(challengeInputs(icu.Vital, icu.Lab, icu.Demographic, icu.Clock),
		"EtCO2", "TroponinI", "Bilirubin_direct", "Fibrinogen", "Bilirubin_total")
	return slices.Concat(
		Apply(inputs, "last"),
		Apply([]string{"HR", "Temp", "Resp", "MAP", "O2Sat"}, "mean6", "change6"),
		[]string{"sirs", "shock_index", "pulse_pressure"},
	)
}

// History lists the features of history-trees. None reads a clock or looks back more than 24 h
// for anything but a variable's last two values. docs/model-development.md says why these.
func History() []string {
	vitals := []string{"HR", "O2Sat", "Temp", "SBP", "MAP", "Resp", "news2_vitals"}
	// What many hospitals hardly chart is left out.
	labs := without(challengeInputs(icu.Lab), "BaseExcess", "HCO3", "Chloride", "SaO2", "TroponinI", "Bilirubin_direct", "Fibrinogen")
	pooled := []string{"any_ventilator", "any_gas", "any_support", "any_lab"}
	return slices.Concat(
		Apply(append(slices.Clone(TrendVitals), "DBP"), "last", "dev24"),
		Apply(vitals, "mean6", "min6", "max6"),
		Apply(append(vitals, "DBP"), "mean24", "min24", "max24"),
		Apply([]string{"Temp"}, "step", "max12", "change6", "change12", "rate6"),
		Apply(labs, "last", "step"),
		Apply([]string{"Temp", "BUN", "Lactate", "Phosphate", "Hgb", "PTT", "WBC"}, "age24", "rate24"),
		Apply(pooled, "age24", "rate6", "rate12", "rate24"),
		Apply([]string{"any_ventilator", "any_gas", "any_lab"}, "rate12_change12"),
		Apply([]string{"any_ventilator"}, "rate3", "rate12_change6"),
		Apply([]string{"sofa_partial"}, "rise24", "change6", "change12"),
		[]string{
			"HR_change12", "news2_vitals", "sirs", "sofa_partial", "shock_index", "pulse_pressure", "bun_creatinine", "o2sat_fio2",
			"Age_last", "Gender_last",
		},
	)
}

// Challenge lists the features of challenge-trees, which may read the clock and a site's habits.
func Challenge() []string {
	abnormal := []string{"temp_raised", "temp_high", "temp_low", "hr_high", "resp_high", "map_low", "sbp_high", "o2sat_low", "o2sat_full", "fio2_high"}
	names := slices.Concat(
		History(),
		Apply(challengeInputs(icu.Vital, icu.Lab, icu.Demographic, icu.Clock), "last"),
		Apply(challengeInputs(icu.Lab), "step"),
		Apply(slices.Concat(challengeInputs(icu.Vital, icu.Lab), abnormal), "age24", "rate24"),
		Apply([]string{"HR", "Resp", "SBP", "temp_high", "map_low", "resp_high", "o2sat_low"}, "rate6"),
		Apply([]string{"BUN", "WBC", "Temp", "Lactate", "Glucose", "any_gas", "any_lab", "any_ventilator"}, "gap168"),
		Apply([]string{"HR", "Temp"}, "change24", "dev168", "max168"),
		[]string{"DBP_min6", "ICULOS_rise168", "hospital_hours", "any_gas_rate168", "any_lab_rate168"},
	)
	slices.Sort(names)
	return slices.Compact(names)
}

func challengeInputs(kinds ...icu.Kind) []string {
	var names []string
	for _, variable := range icu.Challenge {
		if slices.Contains(kinds, variable.Kind) {
			names = append(names, variable.Name)
		}
	}
	return names
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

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

// History lists the features of history-trees. None reads a clock or has a window beyond 24 h.
func History() []string {
	vitals := []string{"HR", "O2Sat", "Temp", "SBP", "MAP", "DBP", "Resp"}
	return slices.Concat(
		Apply(challengeInputs(icu.Vital, icu.Lab), "last", "age24", "rate24"),
		Apply(challengeInputs(icu.Lab), "step"),
		Apply(append(vitals, "news2"), "mean6", "min6", "max6", "mean24", "min24", "max24"),
		Apply(vitals, "dev24"),
		[]string{"news2", "sirs", "shock_index", "pulse_pressure", "bun_creatinine", "o2sat_fio2", "Age_last", "Gender_last"},
	)
}

// Challenge lists the features of challenge-trees, which may read the clock.
func Challenge() []string {
	return append(History(), Apply([]string{"Unit1", "Unit2", "HospAdmTime", "ICULOS"}, "last")...)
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

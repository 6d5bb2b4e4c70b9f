package ingest

// codeMap gives each variable's codes in one source. After a space comes the source's unit,
// where that is not forewarn's.
type codeMap map[string][]string

// synonyms hold in every format.
var synonyms = codeMap{"Gender": {"sex"}}

// measurementPrefixes are the first parts of MEDS codes whose second part names a measurement.
var measurementPrefixes = []string{"lab", "labs", "vital", "vitals", "vitalsign", "chart", "chartevent", "measurement", "observation", "obs"}

var codeMaps = map[string]codeMap{"yaib": yaibCodes, "clif": clifCodes, "mimic-iv": mimicCodes}

// YAIB's tnt is troponin T and its cai ionised calcium: neither is the variable here.
var yaibCodes = codeMap{
	"BaseExcess": {"be"}, "HCO3": {"bicar"}, "FiO2": {"fio2 percent"}, "PaCO2": {"pco2"}, "Alkalinephos": {"alp"},
	"Calcium": {"ca"}, "Chloride": {"cl"}, "Creatinine": {"crea"}, "Bilirubin_direct": {"bili_dir"}, "Glucose": {"glu"},
	"Lactate": {"lact"}, "Magnesium": {"mg"}, "Phosphate": {"phos"}, "Potassium": {"k"}, "Bilirubin_total": {"bili"},
	"Fibrinogen": {"fgn"}, "Platelets": {"plt"},
}

var clifCodes = codeMap{
	"HR": {"heart_rate"}, "O2Sat": {"spo2"}, "Temp": {"temp_c"}, "Resp": {"respiratory_rate"}, "HCO3": {"bicarbonate"},
	"FiO2": {"fio2_set"}, "pH": {"ph_arterial"}, "PaCO2": {"pco2_arterial"}, "SaO2": {"so2_arterial"},
	"Alkalinephos": {"alkaline_phosphatase"}, "Calcium": {"calcium_total"}, "Bilirubin_direct": {"bilirubin_conjugated"},
	"Glucose": {"glucose_serum"}, "TroponinI": {"troponin_i ng/L"}, "Hgb": {"hemoglobin"}, "Platelets": {"platelet_count"},
	"GCS": {"gcs_total"}, "Age": {"age_at_admission"}, "Gender": {"sex_category"},
}

var mimicCodes = codeMap{
	"HR": {"220045"}, "O2Sat": {"220277"}, "Temp": {"223762", "223761 degF"}, "Resp": {"220210", "224690"},
	"SBP": {"220050", "220179", "225309"}, "MAP": {"220052", "220181", "225312"}, "DBP": {"220051", "220180", "225310"},
	"EtCO2": {"228640"}, "BaseExcess": {"50802"}, "HCO3": {"50882"}, "FiO2": {"223835 percent"}, "pH": {"50820"},
	"PaCO2": {"50818"}, "SaO2": {"220227"}, "AST": {"50878"}, "BUN": {"51006"}, "Alkalinephos": {"50863"},
	"Calcium": {"50893"}, "Chloride": {"50902"}, "Creatinine": {"50912"}, "Bilirubin_direct": {"50883"},
	"Glucose": {"50931"}, "Lactate": {"50813"}, "Magnesium": {"50960"}, "Phosphate": {"50970"}, "Potassium": {"50971"},
	"Bilirubin_total": {"50885"}, "Hct": {"51221"}, "Hgb": {"51222"}, "PTT": {"51275"}, "WBC": {"51301"},
	"Fibrinogen": {"51214"}, "Platelets": {"51265"},
}

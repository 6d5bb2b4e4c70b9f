package ingest_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/ingest"
)

// today puts the date of oneStay before each time.
var today = strings.NewReplacer("@", "2024-01-15 ").Replace

func TestAnHourIsTheMedianOfItsReadings(t *testing.T) {
	got := eventLog(today(logHeader+"7,@10:20,HR,80\n7,@10:50,HR,100\n7,@11:19:59,HR,81\n7,@10:50,HR,100\n7,@11:20,HR,70\n7,@11:30,HR,75\n"), "").read(t)
	got.expect(t, "7 HR=81,72.5,_ ICULOS=1,2,3")
	got.expectCounts(t, "HR", ingest.Counts{Readings: 6, Repeated: 1})
}

func TestStayBounds(t *testing.T) {
	for stays, want := range map[string]string{
		"7,@10:20,@12:20,@12:19": "7 onset=1 HR=80,_",
		"7,@10:20,@12:21,@12:20": "7 onset=2 HR=80,_,90",
		"7,@10:20,@10:20,@10:19": "7 onset=-1 HR=80",
		"7,@10:20,,@20:20":       "7 onset=10 open HR=80,_,90",
	} {
		e := eventLog(today(logHeader+"7,@10:20,HR,80\n7,@12:20,HR,90\n7,2025-01-15 12:00,HR,99\n"), "")
		e.files["stays.csv"] = today("stay,start,end,onset\n" + stays)
		e.read(t).expect(t, want)
	}
}

func TestCodesAndUnits(t *testing.T) {
	got := eventLog(today("enc,time,variable,result,unit\n"+
		"7,@10:30,TEMP_F,100.4,\n7,@11:30,TEMP_C,36.1,\n7,@10:30,Creatinine,88.42,µmol/L\n7,@11:30,Creatinine,2,MG/DL\n"+
		"7,@10:30,TroponinI,<0.01,\n7,@10:30,Potassium,hemolyzed,\n7,@10:30,FiO2,40,%\n7,@10:30,FLOW,2,\n7,@11:30,FLOW,0,\n7,@10:30,AVPU,Voice,\n"+
		"7,@10:30,E,4,\n7,@10:30,V,4,\n7,@10:30,M,6,\n7,@11:30,E,4,\n7,@11:30,M,6,\n7,@10:30,HR,80,\n"),
		"columns: {stay: enc, value: result}, variables: {Temp: {from: [TEMP_F, TEMP_C], units: {TEMP_F: degF}}, "+
			"OnOxygen: {from: [FLOW], unit: L/min}, GCS: {sum: [E, V, M]}, HR: {ignore: true}}").read(t)
	got.expect(t, "7 Temp=38,36.1,_ Creatinine=1,2,_ TroponinI=0.01,_,_ Potassium=_,_,_ FiO2=0.4,_,_ OnOxygen=1,0,_ AVPU=1,_,_ GCS=14,_,_ HR=_,_,_")
	got.expectCounts(t, "Potassium", ingest.Counts{Readings: 1, Text: 1})
	got.expectCounts(t, "TroponinI", ingest.Counts{Readings: 1, Bounds: 1})
	got.expectCounts(t, "GCS", ingest.Counts{Readings: 5, Partial: 2})
}

func TestEventLogsInDoubtStop(t *testing.T) {
	eventLog(today("stay,time,variable,value,unit\n7,@10:30,Lactate,2,furlongs\n"), "").expectFault(t, "line 2, column unit", `"furlongs"`, "unit:")
	eventLog(today(logHeader+"8,@10:30,HR,80\n"), "").expectFault(t, "joins few or no stays")
	eventLog(logHeader+"7,2023-01-15 10:30,HR,80\n", "").expectFault(t, "joins few or no stays")
	eventLog(today(logHeader+"7,@10:30+01:00,HR,80\n"), "").expectFault(t, "stays.csv, line 2", "time_zone")
	eventLog(today(logHeader+"7,@10:30Z,HR,80\n7,@10:40,HR,80\n"), "").expectFault(t, "time_zone")
	eventLog(today(logHeader+lines(9, "%d,@10:30,HR,80")), "").expectFault(t, "only 1 of the 9 ids", "min_join")
	eventLog(today(logHeader+lines(40, "7,@10:30,SBP,1%d/80")), "").expectFault(t, "SBP are text")
	eventLog(logHeader+"7,yesterday,HR,80\n", "").expectFault(t, "line 2, column time", `"yesterday"`)
	eventLog(today(logHeader+"7,@10:30,PULSE,80\n"), "").expectFault(t, "no code is a known variable")
	for stays, word := range map[string]string{"7,@10:20,@09:00,": "ends before", "7,@10:20,9999-12-31 00:00,": "limit", "7,,@12:00,": "no start"} {
		e := eventLog(today(logHeader+"7,@10:30,HR,80\n"), "")
		e.files["stays.csv"] = today("stay,start,end,onset\n" + stays)
		e.expectFault(t, "stays.csv, line 2", word)
	}
}

func TestALabInTheStaysTableIsNotSpreadOverTheStay(t *testing.T) {
	e := eventLog(today(logHeader+"7,@10:30,HR,80\n"), "")
	e.files["stays.csv"] = today("stay,start,end,onset,Lactate,age,sex\n7,@10:20,@12:20,,9,>89,Female\n")
	e.read(t).expect(t, "7 Lactate=_,_ Age=89,89 Gender=0,0")
}

const medsLog = "subject_id,time,code,numeric_value\n1,,GENDER//F,\n1,1974-01-15 07:00,MEDS_BIRTH,\n" +
	"1,@10:00,ICU_ADMISSION//MICU,\n1,@10:10,LAB//220045//bpm,80\n1,@11:10,LAB//223761//°F,98.6\n1,@11:20,MEDICATION//Potassium,4\n1,@12:00,ICU_DISCHARGE//MICU,\n" +
	"1,2024-06-01 10:00,ICU_ADMISSION//SICU,\n1,2024-06-01 11:00,LAB//220045//bpm,90\n1,2024-06-01 11:30,SEPSIS//3,\n1,2024-06-01 12:00,ICU_DISCHARGE//SICU,\n"

func TestMEDS(t *testing.T) {
	const want = "1 HR=80,_ Temp=_,37 Potassium=_,_ Gender=0,0; 1-2 onset=1 HR=_,90 Temp=_,_ Potassium=_,_ Gender=0,0"
	with := func(name, text, keys string) export {
		return export{files: files{"log.csv": today(medsLog), name: today(text)}, site: keys}
	}
	got := with("README", "", "onset_codes: [SEPSIS]").read(t)
	if got.expect(t, want); got.stays[1].Patient != "1" || got.stays[1].Groups[2] != "SICU" || int(got.stays[1].columns["Age"][0]) != 50 {
		t.Errorf("got %+v", got.stays[1])
	}
	with("stays.csv", "subject_id,onset\n1,2024-06-01 11:30\n", "").read(t).expect(t, want)
	with("stays.csv", "stay,patient,start,end,onset\nb,1,2024-06-01 11:00,2024-06-01 13:00,\na,1,@10:00,@11:00,@10:00\n", "").read(t).expect(t, "a onset=0 HR=80; b HR=90,_")
	// A prediction at 11:00 may use row 0, and nothing of row 1.
	const labels = "subject_id,prediction_time,boolean_value\n1,@11:00,false\n1,@12:00,false\n1,2024-06-01 11:00,true\n"
	with("labels.csv", labels, "label_lead: 1").read(t).expect(t, want)
	with("labels.csv", labels, "").expectFault(t, "label_lead")
	with("README", "", "").expectFault(t, "who had the outcome")
}

func TestCLIF(t *testing.T) {
	got := export{files: files{
		"clif_adt.csv":                 today("hospitalization_id,in_dttm,out_dttm,location_category\nh,@10:00Z,@11:00Z,ICU\nh,@11:00Z,@12:00Z,icu\nh,@12:00Z,@20:00Z,ward\nh,@20:00Z,@21:00Z,icu\n"),
		"clif_vitals.csv":              today("hospitalization_id,recorded_dttm,vital_category,vital_value\nh,@10:30Z,heart_rate,80\nh,@15:00Z,heart_rate,85\nh,@20:30Z,heart_rate,90\n"),
		"clif_labs.csv":                today("hospitalization_id,lab_collect_dttm,lab_result_dttm,lab_category,lab_value,lab_value_numeric\nh,@10:10Z,@11:10Z,troponin_i,<10,\n"),
		"clif_patient_assessments.csv": today("hospitalization_id,recorded_dttm,assessment_category,numerical_value\nh,@10:30Z,gcs_total,14\n"),
		"clif_hospitalization.csv":     "patient_id,hospitalization_id,age_at_admission\np,h,61\n",
		"clif_patient.csv":             "patient_id,sex_category\np,Male\n",
		"stays.csv":                    today("stay,onset\nh,@20:30\n"),
	}}.read(t)
	got.expect(t, "h onset=10 HR=80,_ TroponinI=_,0.01 GCS=14,_ Age=61,61 Gender=1,1; h-2 onset=0 HR=90 TroponinI=_ GCS=_ Age=61 Gender=1")
	if got.stays[1].Patient != "p" {
		t.Errorf("got %+v", got.stays[1].Stay)
	}
}

func seismometer() export {
	return export{scores: []string{"Risk"}, files: files{
		"config.yml": "other_info: {data_dir: data, prediction_path: p.csv, event_path: e.tsv}",
		"usage_config.yml": "data_usage:\n  entity_id: MRN\n  context_id: CSN\n  primary_output: Risk\n  primary_target: Sepsis\n" +
			"  events: [{source: SEP3, display_name: Sepsis, window_hr: 6, offset_hr: 1}]",
		"data/metadata.json": `{"thresholds": [0.6, 0.3]}`,
		"data/p.csv":         today("MRN,CSN,Time,Risk,HR\n1,1,@10:00,20,80\n1,1,@10:15,70,90\n1,1,@12:00,30,\n2,1,@10:00,5,\n"),
		"data/e.tsv":         today("MRN\tCSN\tType\tEventTime\tValue\n1\t1\tSEP3\t@13:30\t1\n1\t1\tSEP3\t@12:30\t\n2\t1\tSEP3\t@10:30\t0\n2\t1\tDeath\t@10:30\t1\n"),
	}}
}

func TestSeismometer(t *testing.T) {
	e := seismometer()
	e.read(t).expect(t, "1-1 onset=2 score:Risk=70,_,30 HR=85,_,_; 2-1 score:Risk=5 HR=_")
	e.site = "onset_codes: [SEP]"
	e.expectFault(t, `"SEP3"`)
	e.site = ""
	delete(e.files, "data/e.tsv")
	e.expectFault(t, "e.tsv")
}

// Faults that other tools for ICU data have met.
func TestKnownTraps(t *testing.T) {
	t.Run("a Fahrenheit value filed as Celsius is no fever", func(t *testing.T) {
		got := eventLog(today("stay,time,variable,value,unit\n7,@10:30,Temp,97.2,C\n7,@10:40,Temp,36.2,C\n"), "").read(t)
		got.expect(t, "7 Temp=36.2,_,_")
		got.expectCounts(t, "Temp", ingest.Counts{Readings: 2, Impossible: 1})
	})
	t.Run("values are checked, not unit labels", func(t *testing.T) {
		const header = "stay,time,variable,value,unit\n"
		eventLog(today(header+"7,@10:30,Temp,560,F\n7,@11:30,Temp,37,F\n7,@12:30,Temp,98.6,F\n"), "").read(t).expect(t, "7 Temp=_,_,37")
		eventLog(today(header+lines(8, "7,@10:3%d,Temp,98.6,C")), "").expectFault(t, "unit: degF")
	})
	t.Run("FiO2 has one scale", func(t *testing.T) {
		readings := today(logHeader + lines(6, "7,@10:3%d,FiO2,100") + "7,@11:30,FiO2,1\n7,@12:30,FiO2,1000\n")
		eventLog(readings, "").expectFault(t, "unit: percent")
		eventLog(readings, "variables: {FiO2: {unit: percent}}").read(t).expect(t, "7 FiO2=1,_,_")
	})
	t.Run("ranges are checked before the median", func(t *testing.T) {
		eventLog(today(logHeader+"7,@10:30,HR,0\n7,@10:31,HR,80\n7,@11:30,HR,10000000\n7,@11:31,HR,90\n"), "").read(t).expect(t, "7 HR=80,90,_")
	})
	t.Run("a reading outside a stay does not stretch it", func(t *testing.T) {
		got := eventLog(today(logHeader+"7,@10:19,HR,70\n7,@10:30,HR,80\n7,@13:21,HR,90\n7,2025-01-15 10:30,HR,99\n"), "").read(t)
		got.expect(t, "7 HR=80,_,_")
		got.expectCounts(t, "HR", ingest.Counts{Readings: 4, Outside: 3})
	})
	t.Run("a row holds nothing from after its hour's end", func(t *testing.T) {
		eventLog(today(logHeader+"7,@11:05,HR,80\n7,@11:25,HR,90\n"), "").read(t).expect(t, "7 HR=80,90,_")
	})
	t.Run("the host's zone plays no part", func(t *testing.T) {
		host := time.Local
		defer func() { time.Local = host }()
		time.Local = time.FixedZone("far", -7*3600)
		eventLog(logHeader+"7,2024-01-15T12:30+02:00,HR,80\n7,15 Jan 2024 11:30,HR,90\n", "time_zone: UTC").read(t).expect(t, "7 HR=80,90,_")
	})
	t.Run("a score's scale is not guessed", func(t *testing.T) {
		seismometer().read(t).expect(t, "1-1 onset=2 score:Risk=70,_,30; 2-1 score:Risk=5")
	})
	t.Run("ids join as text, whatever their type", func(t *testing.T) {
		e := eventLog("", "data: r.parquet, stays: stays.csv")
		e.files["r.parquet"], e.files["stays.csv"] = typedLog(t), strings.Replace(oneStay, "\n7,", "\n007,", 1)
		e.read(t).expect(t, "7 Temp=36.1,_,_")
	})
	t.Run("labels and onsets count the same positives", func(t *testing.T) {
		const want = "7 onset=7 HR=80,81"
		table("stay,hour,HR,SepsisLabel\n7,0,80,0\n7,1,81,1\n", "").read(t).expect(t, want)
		table("stay,hour,HR,onset\n7,0,80,7\n7,1,81,7\n", "").read(t).expect(t, want)
	})
	t.Run("the id is never a variable", func(t *testing.T) {
		for name := range table(cleanTable, "").read(t).stays[0].columns {
			if !slices.Contains([]string{"HR", "Temp", "Gender", "ICULOS"}, name) {
				t.Errorf("there is a column %s", name)
			}
		}
	})
	t.Run("the order of stays changes no split", func(t *testing.T) {
		a, b := table(tableHeader+"7,0,80,,1,0\n8,0,90,,1,0\n", "").read(t), table(tableHeader+"8,0,90,,1,0\n7,0,80,,1,0\n", "").read(t)
		for i := range a.stays {
			if a.stays[i].Fold(1, "cv", 1000) != b.stays[i].Fold(1, "cv", 1000) || a.stays[i].show("HR") != b.stays[i].show("HR") {
				t.Errorf("%+v is not %+v", a.stays[i], b.stays[i])
			}
		}
	})
	t.Run("MEDS's older names", func(t *testing.T) {
		old := strings.Replace(today(medsLog), "subject_id,time,code,numeric_value", "patient_id,timestamp,code,numerical_value", 1)
		export{files: files{"log.csv": old}, unlabelled: true}.read(t).expect(t, "1 HR=80,_; 1-2 HR=_,90")
	})
}

func TestTimesWithAndWithoutAnOffsetMixOnlyIfTheDataBearsItOut(t *testing.T) {
	got := eventLog(today(logHeader+"7,@11:30+01:00,HR,80\n7,@14:10+01:00,HR,90\n"), "").read(t)
	if got.expect(t, "7 HR=80,_,90"); len(got.quality.Notes) != 1 {
		t.Errorf("notes: %q", got.quality.Notes)
	}
	local := today(logHeader + "7,@10:30+01:00,HR,80\n7,@13:10+01:00,HR,90\n")
	eventLog(local, "").expectFault(t, "time_zone")
	eventLog(local, "time_zone: Europe/Berlin").read(t).expect(t, "7 HR=80,_,90")
	export{files: files{"t.csv": today("stay,time,HR\n7,@10:00Z,80\n"), "stays.csv": today("stay,onset\n7,@10:30\n")}}.expectFault(t, "time_zone")
}

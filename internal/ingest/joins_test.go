package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
)

func (s site) expectNote(t *testing.T, words string, want bool) {
	t.Helper()
	if notes := strings.Join(s.quality.Public().Notes, "\n"); strings.Contains(notes, words) != want {
		t.Errorf("%q should be there: %v, in %q", words, want, notes)
	}
}

func TestNumbersThatMissTheirStaysAreRefused(t *testing.T) {
	const stays = "stay,start,end,onset\n7,0,30,\n"
	every := func(step, from, to int, format string) (text string) {
		for i := from; i < to; i++ {
			text += fmt.Sprintf(format+"\n", i*step)
		}
		return text
	}
	joined := func(rows, keys string) export {
		return scored(files{"r.csv": logHeader + "7,1,HR,80\n", "stays.csv": stays, "scores.csv": "stay,time,Risk\n" + rows}, keys)
	}
	minutes := every(15, 0, 120, "7,%d,1")
	joined(minutes, "").expectFault(t, "scores table", "time_unit", "time_zone")
	joined(minutes, "scores: [{data: scores.csv, time_unit: minutes}]").read(t).expectCounts(t, "score:Risk", ingest.Counts{Readings: 120})
	scored(files{"set/7.psv": psvHeader + lines(30, "80|NaN|%d|0"), "s.csv": "stay,time,Risk\n" + minutes}, "data: set, scores: [s.csv]").expectFault(t, "time_unit")
	export{files: files{"r.csv": logHeader + every(3600, 0, 30, "7,%d,HR,80"), "stays.csv": stays}}.expectFault(t, "readings table", "time_unit")

	admission, strangers := every(1, -50, 150, "7,%d,1"), every(1, 0, 2000, "8,%d,1")
	joined(admission+strangers, "").read(t).expectCounts(t, "score:Risk", ingest.Counts{Readings: 2200, Outside: 2170})
	joined(every(1, 0, 900, "7,%d,1"), "scores: [{data: scores.csv, time_unit: hours}]").read(t).expectCounts(t, "score:Risk", ingest.Counts{Readings: 900, Outside: 870})
}

func TestANegativeEventIsNoOnset(t *testing.T) {
	for event, septic := range map[string]bool{
		"SEPSIS,Negative,": false, "SEPSIS,Sepsis RULED-OUT,": false, "SEPSIS,,absent": false, "SEPSIS,No sepsis,": false, "SEPSIS//Negative,,": false, "SEPSIS,0,": false,
		"SEPSIS,Pending,": false, "SEPSIS,,Screen not done": false, "SEPSIS,R/O sepsis,": false, "SEPSIS//Cancelled,,": false,
		"SEPSIS,Sepsis of unknown origin,": true, "SEPSIS,Positive,": true, "SEPSIS,Gram-negative sepsis,": true, "SEPSIS,,": true, "SEPSIS//3,2,": true,
	} {
		log := "stay,time,variable,value,text_value\n7,0,HR,80,\n8,0,HR,80,\n8,0,SEPSIS,,\n7,0," + event
		if got := (export{files: files{"r.csv": log}, site: "onset_codes: [SEPSIS]"}).read(t).stays[0]; got.Septic != septic {
			t.Errorf("%s: got %s", event, got.show())
		}
	}
	for _, control := range []string{"@10:30\tNegative", "\t"} {
		e := seismometer()
		e.files["data/e.tsv"] += today("2\t1\tSEP3\t" + control + "\n")
		e.read(t).expect(t, "1-1 onset=2; 2-1")
	}
}

func TestAJoinedTableUsesTheDatasOwnKey(t *testing.T) {
	log := today(medsLog + "2,@10:00,ICU_ADMISSION,\n2,@10:10,HR,70\n2,@12:00,ICU_DISCHARGE,\n")
	with := func(stays, scores string) export {
		return scored(files{"log.csv": log, "stays.csv": today(stays), "scores.csv": today(scores)}, "")
	}
	const onsets, scores = "subject_id,stay_id,onset\n1,1,\n1,2,2024-06-01 11:30\n2,3,\n", "subject_id,stay_id,time,Risk\n1,2,2024-06-01 10:30,5\n2,3,@11:30,6\n"
	const want = "1 score:Risk=_,_; 2 score:Risk=_,6; 1-2 onset=1 score:Risk=5,_"
	with(onsets, scores).read(t).expect(t, want)
	with("subject_id,stay_id,start,end,onset\n1,2,2024-06-01 10:00,2024-06-01 12:00,\n", "subject_id,stay_id,hour,Risk\n1,2,1,5\n").read(t).expect(t, "2 score:Risk=_,5")
	with("subject_id,stay_id,onset,unit\n1,1,,MICU\n1,2,2024-06-01 11:30,SICU\n", scores).expectFault(t, "different facts", "start")

	// A count of hours needs to know its stay.
	with(onsets, "stay,hour,Risk\n1,1,4\n2,1,6\n").read(t).expect(t, "1 score:Risk=_,4; 2 score:Risk=_,6; 1-2 onset=1 score:Risk=_,_")
	with(onsets, "subject_id,stay_id,hour,Risk\n1,2,0,5\n").expectFault(t, "several stays", "stays:")
	with("subject_id,stay_id,onset\n1,2,1\n", scores).expectFault(t, "several stays")
}

func TestOneBadMarkSpoilsNoOtherStay(t *testing.T) {
	for marks, want := range map[string]string{
		"A10:00 D10:00 A14:00 D16:00": "1 HR=_; 1-2 HR=90,_",
		"A10:00 A14:00 D16:00":        "1 open HR=80; 1-2 HR=90,_",
		"A10:00 A14:00 D14:01 D16:00": "1 HR=80,_,_,_; 1-2 HR=90,_",
		"A10:00 A14:00 D14:00 D16:00": "1 HR=80,_,_,_; 1-2 HR=90,_",
		"A10:00 A10:01 D12:00 D12:00": "1 HR=80,_",
		"D14:00 A14:00 D16:00":        "1 HR=90,_",
		"A10:00 A14:00 D16:00 D18:00": "1 open HR=80; 1-2 open HR=90",
	} {
		log := "subject_id,time,code,numeric_value\n1,@10:30,HR,80\n1,@14:30,HR,90\n"
		for mark := range strings.FieldsSeq(marks) {
			log += "1,@" + mark[1:] + map[byte]string{'A': ",ICU_ADMISSION,\n", 'D': ",ICU_DISCHARGE,\n"}[mark[0]]
		}
		t.Run(marks, func(t *testing.T) {
			export{files: files{"log.csv": today(log + "0,@10:00,ICU_ADMISSION,\n0,@10:00,HR,70\n0,@11:00,ICU_DISCHARGE,\n")}, unlabelled: true}.read(t).expect(t, "0 HR=70; "+want)
		})
	}
}

func clif(adt string) export {
	return export{unlabelled: true, files: files{
		"clif_adt.csv":    today("hospitalization_id,in_dttm,out_dttm,location_category\n" + adt),
		"clif_vitals.csv": today("hospitalization_id,recorded_dttm,vital_category,vital_value\nh,@10:30Z,heart_rate,80\nh,@20:30Z,heart_rate,90\n"),
	}}
}

func TestAnICURowWithoutAnEndIsOpen(t *testing.T) {
	clif("h,@10:00Z,,icu\nh,@20:00Z,@21:00Z,icu\n").read(t).expect(t, "h open HR=80; h-2 HR=90")
	clif("h,@10:00Z,,icu\nh,@10:00Z,@12:00Z,icu\n").read(t).expect(t, "h HR=80,_")
}

func TestCLIFDropsARowWithoutATime(t *testing.T) {
	e := clif("h,@10:00Z,@12:00Z,icu\n")
	e.files["clif_respiratory_support.csv"] = today("hospitalization_id,recorded_dttm,fio2_set\nh,,0.9\nh,@11:00Z,0.4\n")
	got := e.read(t)
	got.expect(t, "h FiO2=_,0.4")
	got.expectCounts(t, "FiO2", ingest.Counts{Readings: 2, Outside: 1})
}

func TestCLIFSaysWhenItAssumesUTC(t *testing.T) {
	for keys, noted := range map[string]bool{"": true, "time_zone: UTC": false, "stays: {data: stays.csv, time_zone: UTC}": false} {
		e := clif("h,@10:00Z,@12:00Z,icu\n")
		e.files["stays.csv"], e.site = today("hospitalization_id,onset\nh,@11:30\n"), keys
		e.read(t).expectNote(t, "stays table have no offset", noted)
	}
}

func TestPredictionTimeClosesItsHour(t *testing.T) {
	scores := today("stay,prediction_time,Risk\n7,@11:20,1\n7,@12:20,2\n7,@13:20,3\n")
	scored(files{"s.csv": scores, "stays.csv": oneStay}, "").read(t).expect(t, "7 score:Risk=1,2,3")
	scored(files{"r.csv": logHeader + "7,0,HR,80\n", "scores.csv": scores, "stays.csv": oneStay}, "").read(t).expect(t, "7 score:Risk=1,2,3")
	for name, want := range map[string]string{"prediction_time": "7 onset=6", "time": "7 onset=7"} {
		labels := today("stay," + name + ",label\n7,@11:20,1\n")
		export{files: files{"t.csv": today("stay,time,HR\n7,@10:20,80\n7,@11:20,80\n"), "labels.csv": labels}, site: "label_lead: 6"}.read(t).expect(t, want)
	}
	dated := withScores(ward("@10:00,2024-01-16 14:00,", "@10:30,HR,80"), "2024-01-16")
	dated.files["scores.csv"] = strings.Replace(dated.files["scores.csv"], "time", "prediction_time", 1)
	dated.expectFault(t, "time of day")
}

func TestHoursFromZeroBesideICULOSAreRows(t *testing.T) {
	for scores, want := range map[string]string{
		"stay,hour,Risk\n7,1,2\n7,0,1\n8,0,3\n": "7 score:Risk=1,2; 8 score:Risk=3,_",
		"stay,hour,Risk\n7,1,1\n7,2,2\n8,5,3\n": "7 score:Risk=1,2; 8 score:Risk=3,_",
	} {
		scored(files{"t.csv": "stay,ICULOS,HR,SepsisLabel\n7,1,80,0\n7,2,80,0\n8,5,80,0\n8,6,80,0\n", "scores.csv": scores}, "").read(t).expect(t, want)
	}
}

func TestLabelsForFewHoursAreNoted(t *testing.T) {
	with := func(labels string) site {
		return export{files: files{"t.csv": "stay,hour,HR\n" + lines(20, "7,%d,80"), "labels.csv": "stay,hour,label\n" + labels}, site: "label_lead: 0"}.read(t)
	}
	with(lines(5, "7,%d,0")).expectNote(t, "Only 25% of hours have a label", true)
	with("7,9,1\n").expectNote(t, "Only 10% of hours have a label", true)
	with(lines(5, "7,%d,0")+"7,5,1\n").expectNote(t, "have a label", false)
	with(lines(20, "7,%d,0")).expectNote(t, "have a label", false)
}

func TestAnAgeFromJustBeforeTheStayHoldsForIt(t *testing.T) {
	readings := today(logHeader + "7,@10:30,HR,80\n7,2024-01-15,Age,60\n")
	got := eventLog(readings+"7,2023-01-15 10:00,sex,F\n", "").read(t)
	got.expect(t, "7 Age=60,60,60 Gender=_,_,_")
	got.expectCounts(t, "Age", ingest.Counts{Readings: 1})
	export{files: files{"r.csv": readings}, unlabelled: true}.read(t).expect(t, "7 HR=80 Age=60")
}

func TestTheStarterNamesAFolderOfLikeFiles(t *testing.T) {
	const header = "CSN,WHEN,NAME,RESULT\n"
	for other, suffix := range map[string]string{header + "2,1,Pulse,80\n": "", "CSN,WARD\n1,a\n": "/a.csv"} {
		folder := export{files: files{"a.csv": header + lines(5, "1,%d,Pulse,80"), "b.csv": other}}.request(t).Site.Data
		text, err := ingest.Starter(t.Context(), ingesttest.Local{}, folder)
		if must(t, err); !strings.Contains(text, fmt.Sprintf("data: %q\n", folder+suffix)) {
			t.Errorf("got %s", text)
		}
	}
}

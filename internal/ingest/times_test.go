package ingest_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/forewarn/forewarn/internal/ingest"
)

// ward is 24 stays with the given start, end and onset, and the given readings each.
func ward(facts string, readings ...string) export {
	e := export{files: files{"stays.csv": "stay,start,end,onset\n" + today(lines(24, "%d,"+facts)), "readings.csv": logHeader}}
	for _, reading := range readings {
		e.files["readings.csv"] += today(lines(24, "%d,"+reading))
	}
	return e
}

func withScores(e export, times ...string) export {
	e.scores, e.files["scores.csv"] = []string{"Risk"}, "stay,time,Risk\n"
	for _, time := range times {
		e.files["scores.csv"] += today(lines(24, "%d,"+time+",5"))
	}
	return e
}

func expectNotes(t *testing.T, e export, want int) {
	t.Helper()
	if notes := e.read(t).quality.Notes; len(notes) != want {
		t.Errorf("notes: %q", notes)
	}
}

func TestDatesWithoutATimeOfDayAreRefused(t *testing.T) {
	const stay, pulse = "@10:00,2024-01-16 14:00,", "@10:30,HR,80"
	type score struct {
		Stay int64   `parquet:"stay"`
		Time int32   `parquet:"time,date"`
		Risk float64 `parquet:"Risk"`
	}
	var file bytes.Buffer
	must(t, parquet.Write(&file, []score{{0, 19738, 1}, {1, 19738, 1}, {2, 19738, 1}}))
	typed, zoned := ward(stay, pulse), ward(stay, pulse, "2024-01-16,WBC,14")
	typed.scores, typed.files["scores.parquet"], zoned.site = []string{"Risk"}, file.String(), "time_zone: Asia/Kolkata"
	for name, c := range map[string]struct {
		export
		what string
	}{
		"a lab":           {ward(stay, pulse, "16 January 2024,WBC,14"), "WBC"},
		"a lab in a zone": {zoned, "WBC"},
		"one of two codes": {
			export{files: ward(stay, pulse, "@11:30,HR,80", "2024-01-16,PULSE,90").files, site: "variables: {HR: {from: [HR, PULSE]}}"}, "HR",
		},
		"scores":          {withScores(ward(stay, pulse), "2024-01-16"), "Risk"},
		"Parquet's dates": {typed, "Risk"},
		"starts":          {ward("2024-01-15,@14:00,", pulse), "starts"},
		"ends":            {ward("@10:00,2024-01-16,", pulse, "2024-01-16 09:00,HR,80"), "ends"},
		"onsets":          {ward(stay+"2024-01-16", pulse), "onsets"},
		"starts that date a count of hours": {
			export{files: files{"t.csv": "stay,hour,HR\n" + lines(5, "%d,0,80"), "stays.csv": today("stay,start,onset\n" + lines(5, "%d,2024-01-15,@12:00"))}}, "starts",
		},
	} {
		t.Run(name, func(t *testing.T) { c.expectFault(t, c.what, "time of day") })
	}
	padded := ward(stay, pulse)
	padded.files["stays.csv"] = today("stay,start,end,onset\n" + lines(24, "%[1]d,@%02[1]d:00,2024-01-16 14:00,2024-01-16 00:00:00"))
	padded.expectFault(t, "every onset is at midnight")
}

func TestATrueMidnightIsATime(t *testing.T) {
	// pandas writes a column of midnights as dates, and R each single one.
	expectNotes(t, ward("2024-01-15,2024-01-16,", "@00:10,HR,80", "@23:10,HR,80"), 0)
	expectNotes(t, ward("@22:00,2024-01-16 02:00,", "@23:00,HR,80", "2024-01-16,HR,81", "2024-01-16 01:00,HR,82"), 0)
	expectNotes(t, ward("@00:00,2024-01-16 14:00,2024-01-16 00:00", "@00:30,HR,80", "2024-01-15,Age,70"), 0)
	expectNotes(t, ward("@10:00,2024-01-16 14:00,", "@10:30,HR,80", "2024-01-16 00:00,WBC,14"), 1)
}

func TestScoresOnAnotherClockMustSpanTheirStays(t *testing.T) {
	stays := func() export { return ward("@06:00,@20:00,", "@06:30,HR,80", "@19:30,HR,80") }
	early := withScores(stays(), "@06:30-06:00", "@11:30-06:00")
	early.expectFault(t, "time_zone")
	early.site = "time_zone: America/Chicago"
	if got := early.read(t).stays[0].columns["score:Risk"]; got[0] != 5 || got[5] != 5 {
		t.Errorf("got %v", got)
	}
	expectNotes(t, withScores(stays(), "@06:30Z", "@19:30Z"), 1)
	ward("@06:00,@20:00,", "@06:30-06:00,HR,80", "@11:30-06:00,HR,80").expectFault(t, "time_zone")
}

func TestAVisitDaysAwayDoesNotStretchAStay(t *testing.T) {
	read := func(stays string, days ...int) ingest.Quality {
		readings := today(logHeader + "7,@10:00,HR,80\n7,@19:30,HR,80\n")
		for _, day := range days {
			readings += fmt.Sprintf("7,2024-01-%02d 10:00,HR,70\n", day)
		}
		return export{files: files{"readings.csv": readings, "stays.csv": today(stays)}}.read(t).quality
	}
	for want, got := range map[string]ingest.Quality{
		"10 hours, 1 dropped, no end":    read("stay,start,onset\n7,@10:00,\n", 25),
		"10 hours, 1 dropped, no start":  read("stay,end,onset\n7,@20:00,\n", 2),
		"10 hours, 2 dropped":            read("stay,onset\n7,\n", 2, 25),
		"241 hours, 1 dropped, an onset": read("stay,onset\n7,2024-01-25 12:00\n", 2, 25),
		"49 hours, 0 dropped":            read("stay,onset\n7,\n", 17),
		"265 hours, 0 dropped":           read("stay,onset\n7,\n", 25, 26),
	} {
		if text := fmt.Sprintf("%d hours, %d dropped", got.Hours, got.Public().Variables[0].Outside); !strings.HasPrefix(want, text) {
			t.Errorf("got %s, want %s", text, want)
		}
	}
}

func TestAFewDatesAmongTimesAreRefused(t *testing.T) {
	const stay, pulse = "@00:30,2024-01-17 14:00,", "@00:30,HR,80"
	with := func(times string) export {
		e := ward(stay, pulse)
		e.files["readings.csv"] += lines(8, "%d,2024-01-16,WBC,14") + today(lines(23, times))
		return e
	}
	with("%[1]d,@%02[1]d:17,WBC,14").expectFault(t, "WBC", "time of day")
	with("%[1]d,@%02[1]d:00,WBC,14").expectFault(t, "WBC", "time of day")
	expectNotes(t, ward(stay, pulse, "@12:00,WBC,9", "2024-01-16,WBC,14"), 0)
	expectNotes(t, ward(stay, pulse, "@08:00,WBC,9", "@16:00,WBC,9", "2024-01-16,WBC,14"), 0)
	onsets := ward(stay, pulse)
	onsets.files["stays.csv"] = today("stay,start,end,onset\n" + lines(4, "%d,"+stay+"2024-01-16") + lines(10, "1%[1]d,"+stay+"@1%[1]d:17"))
	onsets.expectFault(t, "onsets", "time of day")
}

func TestTheRepeatedHourOfAutumnIsOneRow(t *testing.T) {
	for zone, rows := range map[string]string{
		"America/Chicago": "7,2024-11-03 00:00,70,0\n7,2024-11-03 01:00,80,0\n7,2024-11-03 01:00,90,1\n7,2024-11-03 02:00,60,1\n",
		"Europe/Berlin":   "7,2024-10-27 01:00,70,0\n7,2024-10-27 02:00,80,0\n7,2024-10-27 02:00,90,1\n7,2024-10-27 03:00,60,1\n",
	} {
		const header = "stay,time,HR,SepsisLabel\n"
		table(header+rows+rows, "time_zone: "+zone).read(t).expect(t, "7 onset=8 HR=70,_,85,60")
		table(header+rows+strings.Replace(rows, "90", "91", 1), "time_zone: "+zone).expectFault(t, "two different rows")
	}
	table("stay,time,HR,SepsisLabel\n7,2024-11-03 01:00-05:00,80,0\n7,2024-11-03 01:00-06:00,90,0\n", "time_zone: America/Chicago").read(t).expect(t, "7 HR=80,90")
}

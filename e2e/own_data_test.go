package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/icu"
)

// hourlyTable is the cohort as one CSV file.
func hourlyTable(cohort *icu.Cohort) string {
	var text strings.Builder
	names := cohort.Names()
	text.WriteString("stay,hour,SepsisLabel," + strings.Join(names, ",") + "\n")
	for _, stay := range cohort.Stays {
		for t := range stay.Rows {
			fmt.Fprintf(&text, "%s,%d,%t", stay.ID, t, stay.Label(t))
			for _, name := range names {
				text.WriteString(strings.TrimSuffix(fmt.Sprint(",", cohort.Columns[name][stay.Start+t]), "NaN"))
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}

// clock is the time some hours into the i-th stay.
func clock(i int, hours float64) string {
	return time.Date(2024, 3, 1, 7*i, 20, 0, 0, time.UTC).Add(time.Duration(hours * float64(time.Hour))).Format(time.DateTime)
}

// exportEvents writes readings.csv and stays.csv as a hospital would, with its own codes and °F.
func (d *desk) exportEvents(cohort *icu.Cohort) {
	var readings, admissions strings.Builder
	readings.WriteString("encounter_id,time,variable,result\n")
	admissions.WriteString("encounter_id,start,end,onset\n")
	for i, stay := range cohort.Stays {
		onset := ""
		if stay.Septic {
			onset = clock(i, float64(stay.Onset)+0.5)
		}
		fmt.Fprintf(&admissions, "%s,%s,%s,%s\n", stay.ID, clock(i, 0), clock(i, float64(stay.Rows)), onset)
		for _, name := range []string{"HR", "Temp", "Resp", "SBP", "O2Sat", "WBC", "Lactate"} {
			for t, value := range icu.Of(&stay, cohort.Columns[name]) {
				code := map[string]string{"HR": "PULSE", "Temp": "TEMP_F", "Lactate": "LAB_4471"}[name]
				if code == "" {
					code = name
				} else if name == "Temp" {
					value = value*1.8 + 32
				}
				if !math.IsNaN(value) {
					fmt.Fprintf(&readings, "%s,%s,%s,%.4f\n", stay.ID, clock(i, float64(t)+0.25), code, value)
				}
			}
		}
	}
	d.write("readings.csv", readings.String())
	d.write("stays.csv", admissions.String())
}

func eventSite(variables string) settings {
	return sitesOf("{name: ward, format: events, data: readings.csv, stays: stays.csv, " +
		"columns: {stay: encounter_id, value: result}, variables: " + variables + "}")
}

const hospitalCodes = "{HR: {from: [PULSE]}, Temp: {from: [TEMP_F], unit: degF}}"

func TestTableAndEventLogGiveTheFilesOperatingPoints(t *testing.T) {
	t.Parallel()
	cohort, rules := stays(north, 0, 200), settings{"systems": "[news2, sirs, qsofa, mews]", "resamples": "40"}
	d := oneWard(t, cohort, rules)
	files := d.run()
	d.write("table.csv", hourlyTable(cohort))
	d.exportEvents(cohort)
	for _, site := range []settings{sitesOf("{name: ward, data: table.csv}"), eventSite(hospitalCodes)} {
		d.study(rulesOnly, rules, site, settings{"shard_size": "70"})
		d.with("TZ=America/New_York").run().equalsIn(files, "operating_points.csv", "summary.csv")
	}
}

func TestCheckSaysWhatItFound(t *testing.T) {
	t.Parallel()
	d, cohort := newDesk(t), stays(north, 0, 100)
	d.exportEvents(cohort)
	d.edit("readings.csv", func(text string) string { return text + cohort.Stays[0].ID + "," + clock(0, 1.5) + ",PULSE,10000000\n" })
	d.study(rulesOnly, eventSite(hospitalCodes))
	all, septic := included(cohort)
	d.mentions(d.succeed("check", "study.yaml"), "Format: events", "100 stays of 100 patients", fmt.Sprint(cohort.Rows(), " hours"),
		fmt.Sprintf("%d included, %d of them", all, septic), "LAB_4471", "1 impossible")
	equal(t, "a state folder's presence", d.exists(".forewarn"), false)

	d.study(rulesOnly, eventSite("{HR: PULSE, Temp: TEMP_F}"))
	d.mentions(d.refuse("check", "study.yaml"), "Temp", "unit: degF")
	d.mentions(d.refuseRun(), "Temp", "unit: degF")
}

func TestAStaysTableWithoutRowsIsNamed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.exportEvents(stays(north, 0, 5))
	d.write("stays.csv", "encounter_id,start,end,onset\n")
	d.study(rulesOnly, eventSite(hospitalCodes))
	d.mentions(d.refuse("check", "study.yaml"), "stays.csv: the table of stays has a header but no rows")
}

func TestASeismometerFolderHasItsOwnScoreJudged(t *testing.T) {
	t.Parallel()
	d, predictions, events := newDesk(t), "Id,Time,Score\n", "Id,Type,EventTime,Value\n"
	// Each stay scores 0.9 at one of its 24 hours: for the septic half, 4 h before onset.
	for i := range 40 {
		for hour := range 24 {
			predictions += fmt.Sprintf("%d,%s,%v\n", i, clock(i, float64(hour)), map[bool]float64{true: 0.9, false: 0.1}[hour == 16])
		}
		if i%2 == 0 {
			events += fmt.Sprintf("%d,Sepsis,%s,1\n", i, clock(i, 20.5))
		}
	}
	d.write("ward/config.yml", "other_info: {prediction_path: predictions.csv, event_path: events.csv}\n")
	d.write("ward/usage_config.yml", "data_usage: {primary_target: Sepsis, events: [{source: Sepsis, display_name: Sepsis}]}\n")
	d.write("ward/metadata.json", `{"thresholds": [0.5]}`)
	d.write("ward/predictions.csv", predictions)
	d.write("ward/events.csv", events)
	d.succeed("run", "ward", "--out", "out")
	inUse := row{}
	for _, point := range d.output("out").points("ward", "Score") {
		if point["in_use"] == "true" {
			inUse = point
		}
	}
	for column, want := range map[string]float64{"threshold": 0.5, "timely_detection": 1, "median_lead_h": 4, "false_alerts_per_day": 1} {
		near(t, column, inUse.number(column), want, 1e-9)
	}
}

func TestCheckDraftsAStudyForAnUnknownExport(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.exportEvents(stays(north, 0, 30))
	d.edit("readings.csv", func(text string) string {
		return strings.Replace(text, "encounter_id,time,variable,result", "VisitNumber,RecordedAt,ItemName,ItemResult", 1)
	})
	d.mentions(d.start("check", "readings.csv").expect(wrongInput).stdout.String(), "sites:", "format: events", "VisitNumber", "PULSE")
}

func TestOwnRuleAndOutsideScoreAreRankedWithTheRest(t *testing.T) {
	t.Parallel()
	d, cohort := newDesk(t), stays(north, 0, 200)
	cohort.Columns["Breaths"], cohort.Columns["Vendor"] = cohort.Columns["Resp"], icu.Missing(cohort.Rows())
	for _, stay := range cohort.Stays {
		icu.CarryForward(icu.Of(&stay, cohort.Columns["Vendor"]), icu.Of(&stay, cohort.Columns["Resp"]))
	}
	d.write("table.csv", hourlyTable(cohort))
	rule := func(name, variable string) string {
		return "{name: " + name + ", rule: {items: [{variable: " + variable + ", bands: [{at_least: 22, points: 1}]}]}}"
	}
	d.study(rulesOnly, sitesOf("{name: ward, data: table.csv}"), settings{
		"outcome": "collapse", "variables": "{Breaths: {unit: /min, min: 1, max: 120}}",
		"systems": "[" + rule("fast", "Resp") + ", " + rule("own", "Breaths") + ", {name: vendor, column: Vendor, thresholds: [22]}]",
	})
	d.mentions(d.succeed(runArguments()...), "fast", "own", "vendor")
	out := d.output("out")
	d.mentions(out.file("report.html"), "collapse")

	want, inUse := out.points("ward", "fast")["1"], row{}
	for _, point := range out.points("ward", "vendor") {
		if point["in_use"] == "true" {
			inUse = point
		}
	}
	for _, column := range pointColumns {
		equal(t, "the own variable's "+column, out.points("ward", "own")["1"][column], want[column])
		equal(t, "the outside score's "+column, inUse[column], want[column])
	}
	unscored := 0.0
	for _, stay := range cohort.Stays {
		for _, score := range icu.Of(&stay, cohort.Columns["Vendor"]) {
			if math.IsNaN(score) && (!stay.Septic || stay.Onset > icu.LabelLead) {
				unscored++
			}
		}
	}
	summary := out.summary("ward", "vendor")
	near(t, "the share of hours without a score", summary.number("unscored"), unscored/summary.number("hours"), 1e-6)
}

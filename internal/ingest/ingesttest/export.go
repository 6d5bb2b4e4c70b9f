package ingesttest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/study"
)

// Layouts names the ways in which Export can write a cohort.
var Layouts = []string{"psv", "tar.gz", "zip", "table", "events", "meds", "clif", "yaib"}

// Export writes a cohort into dir, as a hospital with that layout would, and says how to read it.
// Ids must be as in the challenge; all layouts but its own keep only their number. CLIF and YAIB
// keep only Shared.
func Export(t testing.TB, dir, layout string, c *icu.Cohort) study.Reading {
	t.Helper()
	e := exporter{t, dir, c}
	must(t, os.MkdirAll(dir, 0o700))
	return map[string]func() study.Reading{
		"psv": e.folder, "tar.gz": e.tarball, "zip": e.zipFile, "table": e.table, "events": e.events, "meds": e.meds, "clif": e.clif, "yaib": e.yaib,
	}[layout]()
}

// shared gives a variable's name in YAIB and in CLIF, and CLIF's unit.
var shared = map[string][3]string{
	"HR": {"hr", "heart_rate"}, "O2Sat": {"o2sat", "spo2"}, "Temp": {"temp", "temp_c"}, "SBP": {"sbp", "sbp"}, "MAP": {"map", "map"},
	"DBP": {"dbp", "dbp"}, "Resp": {"resp", "respiratory_rate"}, "FiO2": {"fio2"}, "WBC": {"wbc", "wbc", "10^3/µL"},
	"Lactate": {"lact", "lactate", "mmol/L"}, "Creatinine": {"crea", "creatinine", "mg/dL"}, "Platelets": {"plt", "platelet_count", "10^3/µL"},
}

// Shared lists the variables that every layout keeps.
var Shared = []string{"HR", "O2Sat", "Temp", "SBP", "MAP", "DBP", "Resp", "FiO2", "WBC", "Lactate", "Creatinine", "Platelets", "Age", "Gender"}

// Number is the number in a challenge's id.
func Number(id string) int64 {
	number, _ := strconv.ParseInt(strings.TrimLeft(id, "abcdefghijklmnopqrstuvwxyzAB-"), 10, 64)
	return number
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type exporter struct {
	t   testing.TB
	dir string
	*icu.Cohort
}

func (e exporter) write(name string, data []byte) string {
	path := filepath.Join(e.dir, name)
	must(e.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(e.t, os.WriteFile(path, data, 0o600))
	return path
}

func (e exporter) writeCSV(name string, rows [][]string) string {
	var text bytes.Buffer
	must(e.t, csv.NewWriter(&text).WriteAll(rows))
	return e.write(name, text.Bytes())
}

func writeParquet[Row any](e exporter, name string, rows []Row, options ...parquet.WriterOption) {
	var file bytes.Buffer
	must(e.t, parquet.Write(&file, rows, options...))
	e.write(name, file.Bytes())
}

func (e exporter) folder() study.Reading {
	must(e.t, simulate.WriteFolder(e.dir, e.Cohort))
	return study.Reading{Data: e.dir}
}

func (e exporter) tarball() study.Reading {
	var file bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&file, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(packer)
	for i, stay := range e.Stays {
		text := simulate.PSV(e.Cohort, i)
		must(e.t, archive.WriteHeader(&tar.Header{Name: "set/" + stay.ID + ".psv", Size: int64(len(text)), Mode: 0o600}))
		_, err := archive.Write(text)
		must(e.t, err)
	}
	must(e.t, archive.Close())
	must(e.t, packer.Close())
	return study.Reading{Data: e.write("set.tar.gz", file.Bytes())}
}

func (e exporter) zipFile() study.Reading {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i, stay := range e.Stays {
		member, err := archive.Create(stay.ID + ".psv")
		must(e.t, err)
		_, err = member.Write(simulate.PSV(e.Cohort, i))
		must(e.t, err)
	}
	must(e.t, archive.Close())
	return study.Reading{Data: e.write("set.zip", file.Bytes())}
}

func number(value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func id(stay *icu.Stay) string { return strconv.FormatInt(Number(stay.ID), 10) }

// at is a moment of a stay. Stays start at all sorts of minutes, and their hours cross midnight and summer time.
func at(stay *icu.Stay, row, minutes int) time.Time {
	return time.Date(2024, 3, 29, row, int(Number(stay.ID)%997)*7+minutes, 0, 0, time.UTC)
}

// eachReading visits what was measured, at a minute within its hour.
func (e exporter) eachReading(visit func(stay *icu.Stay, name string, when time.Time, value float64)) {
	names := e.Names()
	for i := range e.Stays {
		stay := &e.Stays[i]
		for t := range stay.Rows {
			for v, name := range names {
				if value := e.Columns[name][stay.Start+t]; !math.IsNaN(value) && name != "Age" && name != "Gender" {
					visit(stay, name, at(stay, t, (t+v*13)%60), value)
				}
			}
		}
	}
}

// table is Kaggle's layout.
func (e exporter) table() study.Reading {
	names := e.Names()
	rows := [][]string{slices.Concat([]string{"", "Hour"}, names, []string{"SepsisLabel", "Patient_ID"})}
	for i := range e.Stays {
		stay := &e.Stays[i]
		for t := range stay.Rows {
			row := []string{strconv.Itoa(t), strconv.Itoa(t)}
			for _, name := range names {
				row = append(row, number(e.Columns[name][stay.Start+t]))
			}
			rows = append(rows, append(row, map[bool]string{false: "0", true: "1"}[stay.Label(t)], id(stay)))
		}
	}
	return study.Reading{Data: e.writeCSV("Dataset.csv", rows)}
}

func (e exporter) staysTable(key string, bounds bool) *study.Table {
	rows, age, gender := [][]string{{key, "onset", "age", "sex", "start", "end"}}, e.Column("Age"), e.Column("Gender")
	for i := range e.Stays {
		stay, onset := &e.Stays[i], ""
		if stay.Septic {
			onset = at(stay, stay.Onset, 30).Format(time.DateTime)
		}
		sex := map[float64]string{0: "F", 1: "M"}[icu.First(stay, gender)]
		rows = append(rows, []string{id(stay), onset, number(icu.First(stay, age)), sex, at(stay, 0, 0).Format(time.DateTime), at(stay, stay.Rows, 0).Format(time.DateTime)})
	}
	for i := 0; i < len(rows) && !bounds; i++ {
		rows[i] = rows[i][:4]
	}
	return &study.Table{Data: e.writeCSV("stays.csv", rows)}
}

func (e exporter) events() study.Reading {
	rows := [][]string{{"stay", "time", "variable", "value"}}
	e.eachReading(func(stay *icu.Stay, name string, when time.Time, value float64) {
		rows = append(rows, []string{id(stay), when.Format(time.DateTime), name, number(value)})
	})
	return study.Reading{Data: e.writeCSV("readings.csv", rows), Stays: e.staysTable("stay", true)}
}

func (e exporter) meds() study.Reading {
	type event struct {
		Subject int64    `parquet:"subject_id"`
		Time    int64    `parquet:"time,timestamp(microsecond:local)"`
		Code    string   `parquet:"code,dict"`
		Value   *float32 `parquet:"numeric_value"`
	}
	var events []event
	e.eachReading(func(stay *icu.Stay, name string, when time.Time, value float64) {
		events = append(events, event{Number(stay.ID), when.UnixMicro(), "LAB//" + name + "//UNK", new(float32(value))})
	})
	for i := range e.Stays {
		stay := &e.Stays[i]
		events = append(events, event{Number(stay.ID), at(stay, 0, 0).UnixMicro(), "ICU_ADMISSION", nil}, event{Number(stay.ID), at(stay, stay.Rows, 0).UnixMicro(), "ICU_DISCHARGE", nil})
	}
	writeParquet(e, "data/train/0.parquet", events)
	e.write("metadata/dataset.json", []byte("{}"))
	return study.Reading{Data: e.dir, Stays: e.staysTable("subject_id", false)}
}

func (e exporter) clif() study.Reading {
	type vital struct {
		ID       string    `parquet:"hospitalization_id"`
		Time     time.Time `parquet:"recorded_dttm"`
		Category string    `parquet:"vital_category,dict"`
		Value    float64   `parquet:"vital_value"`
	}
	var vitals []vital
	labs := [][]string{{"hospitalization_id", "lab_collect_dttm", "lab_result_dttm", "lab_category", "lab_value", "reference_unit"}}
	support := [][]string{{"hospitalization_id", "recorded_dttm", "fio2_set"}}
	e.eachReading(func(stay *icu.Stay, name string, when time.Time, value float64) {
		switch names := shared[name]; {
		case name == "FiO2":
			support = append(support, []string{id(stay), when.Format(time.RFC3339), number(value)})
		case names[2] != "":
			labs = append(labs, []string{id(stay), when.Add(-2 * time.Hour).Format(time.RFC3339), when.Format(time.RFC3339), names[1], number(value), names[2]})
		case names[1] != "":
			vitals = append(vitals, vital{id(stay), when, names[1], value})
		}
	})
	adt := [][]string{{"hospitalization_id", "in_dttm", "out_dttm", "location_category"}}
	for i := range e.Stays {
		stay := &e.Stays[i]
		times := []time.Time{at(stay, -5, 0), at(stay, 0, 0), at(stay, 0, 40), at(stay, stay.Rows, 0)}
		for move, location := range []string{"ed", "icu", "icu"} {
			adt = append(adt, []string{id(stay), times[move].Format(time.RFC3339), times[move+1].Format(time.RFC3339), location})
		}
	}
	writeParquet(e, "clif_vitals.parquet", vitals)
	e.writeCSV("clif_labs.csv", labs)
	e.writeCSV("clif_respiratory_support.csv", support)
	e.writeCSV("clif_adt.csv", adt)
	return study.Reading{Data: e.dir, Stays: e.staysTable("hospitalization_id", false)}
}

func (e exporter) yaib() study.Reading {
	type outcome struct {
		ID      int32 `parquet:"stay_id"`
		Seconds int64 `parquet:"time"`
		Label   bool  `parquet:"label"`
	}
	type static struct {
		ID  int32   `parquet:"stay_id"`
		Age float64 `parquet:"age"`
		Sex string  `parquet:"sex"`
	}
	var (
		outcomes []outcome
		statics  []static
		dynamic  []map[string]any
	)
	schema, columns := parquet.Group{"stay_id": parquet.Int(32), "time": parquet.Int(64)}, map[string][]float64{}
	for name, names := range shared {
		schema[names[0]], columns[names[0]] = parquet.Optional(parquet.Leaf(parquet.DoubleType)), e.Column(name)
	}
	age, gender := e.Column("Age"), e.Column("Gender")
	for i := range e.Stays {
		stay := &e.Stays[i]
		number := int32(Number(stay.ID))
		statics = append(statics, static{number, icu.First(stay, age), map[float64]string{0: "Female", 1: "Male"}[icu.First(stay, gender)]})
		for t := range stay.Rows {
			row := map[string]any{"stay_id": number, "time": int64(t) * 3600}
			for name, column := range columns {
				if value := column[stay.Start+t]; name == "fio2" && !math.IsNaN(value) {
					row[name] = value * 100
				} else if !math.IsNaN(value) {
					row[name] = value
				}
			}
			dynamic, outcomes = append(dynamic, row), append(outcomes, outcome{number, int64(t) * 3600, stay.Label(t)})
		}
	}
	writeParquet(e, "dyn.parquet", dynamic, parquet.NewSchema("dyn", schema))
	writeParquet(e, "sta.parquet", statics)
	writeParquet(e, "outc.parquet", outcomes)
	return study.Reading{Data: e.dir}
}

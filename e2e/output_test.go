package e2e

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// output is the files of a run, as they were when it was read.
type output struct {
	t     testing.TB
	files map[string]string
}

func (d *desk) output(folder string) output {
	d.Helper()
	o := output{d.TB, d.files(folder)}
	o.file("report.html")
	return o
}

func (o output) file(name string) string {
	o.t.Helper()
	text, found := o.files[name]
	if !found {
		o.t.Fatalf("the output has no %s, only %v", name, slices.Sorted(maps.Keys(o.files)))
	}
	return text
}

// equals holds every file but run.json to the same bytes.
func (o output) equals(want output) {
	o.t.Helper()
	var different []string
	for _, name := range slices.Sorted(maps.Keys(want.files)) {
		if name != "run.json" && o.files[name] != want.files[name] {
			different = append(different, name)
		}
	}
	if len(o.files) != len(want.files) || len(different) > 0 {
		o.t.Errorf("%d files, want %d; these differ: %v", len(o.files), len(want.files), different)
		o.equalsIn(want, "results.json")
	}
}

func (o output) equalsIn(want output, names ...string) {
	o.t.Helper()
	for _, name := range names {
		a, b := o.file(name), want.file(name)
		if a == b {
			continue
		}
		at := 0
		for at < min(len(a), len(b)) && a[at] == b[at] {
			at++
		}
		at = max(0, at-100)
		o.t.Errorf("%s has\n…%.200s\nwant\n…%.200s", name, a[at:], b[at:])
	}
}

var unbrokenRun struct {
	sync.Mutex
	files     map[string]string
	artifacts int // how many it left in its store
}

// unbroken is the output of the two hospitals' study, run once with nothing in its way.
func unbroken(t testing.TB) output {
	t.Helper()
	unbrokenRun.Lock()
	defer unbrokenRun.Unlock()
	if unbrokenRun.files == nil {
		d := twoHospitals(t)
		unbrokenRun.files, unbrokenRun.artifacts = d.run().files, len(d.list(defaultStore))
	}
	return output{t, unbrokenRun.files}
}

func (o output) decode(name string, into any) {
	o.t.Helper()
	must(o.t, json.Unmarshal([]byte(o.file(name)), into))
}

var stageNames = []string{"parse", "features", "train", "score", "evaluate", "report"}

type stage struct {
	Seconds          float64
	Computed, Reused int
}

func (o output) stages() map[string]stage {
	o.t.Helper()
	var record struct{ Stages map[string]stage }
	o.decode("run.json", &record)
	return record.Stages
}

// results is the part of results.json that the CSV files do not repeat.
type results struct {
	Absent    []string
	Transport []struct{ System, Train, Test string }
	Gates     []gate
	Sites     []struct {
		Name, Digest string
		Drop         struct{ Stays int }
		Notes        map[string]struct{ Lacking []string }
	}
}

type gate struct {
	Figure, Site string
	Passed       bool
}

func (o output) results() (r results) {
	o.t.Helper()
	o.decode("results.json", &r)
	return r
}

// A row of a CSV file, by column.
type row map[string]string

// number is NaN for a cell that holds none.
func (r row) number(column string) float64 {
	value, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func parseCSV(t testing.TB, text string) (rows []row) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	for _, record := range records[1:] {
		r := row{}
		for i, column := range records[0] {
			r[column] = record[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func (o output) rows(name, site, system string) []row {
	o.t.Helper()
	rows := slices.DeleteFunc(parseCSV(o.t, o.file(name)), func(r row) bool { return r["site"] != site || r["system"] != system })
	if len(rows) == 0 {
		o.t.Fatalf("%s has no row for %s at %s", name, system, site)
	}
	return rows
}

func (o output) summary(site, system string) row {
	o.t.Helper()
	return o.rows("summary.csv", site, system)[0]
}

// points is a system's operating points, by name.
func (o output) points(site, system string) map[string]row {
	o.t.Helper()
	points := map[string]row{}
	for _, r := range o.rows("operating_points.csv", site, system) {
		points[r["point"]] = r
	}
	return points
}

// pointColumns are the eight figures of an operating point.
var pointColumns = []string{
	"detection", "median_lead_h", "false_episodes_per_day", "timely_detection",
	"false_alerts_per_day", "alerts_per_day", "time_in_alert", "utility",
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if off := math.Abs(got - want); math.IsNaN(off) || off > tolerance {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

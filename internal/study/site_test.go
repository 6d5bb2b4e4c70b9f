package study

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/forewarn/forewarn/internal/icu"
)

func parseReading(t *testing.T, keys string) *Reading {
	var reading Reading
	if err := yaml.Unmarshal([]byte("{"+keys+"}"), &reading); err != nil {
		t.Fatal(err)
	}
	return &reading
}

func TestMistakesInASite(t *testing.T) {
	for keys, want := range map[string]string{
		"format: csv":                              "table",
		"limit: -1":                                "limit",
		"label_lead: -6":                           "label_lead",
		"min_join: 50":                             "0 to 1",
		"columns: {encounter_id: stay}":            "forewarn's name first",
		"variables: {Tmp: T}":                      `"Temp"`,
		"variables: {Temp: {unit: mmHg}}":          "degF",
		"variables: {Temp: {units: {T: degF}}}":    "from:",
		"variables: {HR: RATE, Resp: [rate]}":      "both HR and Resp",
		"time_zone: Local":                         "time_zone",
		"stays: {columns: {stay: id}}":             "no data",
		"scores: [{data: s.csv, date_order: ymd}]": "dmy",
	} {
		if err := parseReading(t, keys).Validate(icu.Builtin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestLocationsAreComplete(t *testing.T) {
	var got []string
	for _, location := range parseReading(t, "data: a, stays: b, labels: {data: c}, scores: [d, {data: e}]").Locations() {
		got = append(got, *location)
	}
	if strings.Join(got, "") != "abcde" {
		t.Errorf("got %q", got)
	}
}

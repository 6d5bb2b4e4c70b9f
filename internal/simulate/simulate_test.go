package simulate_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/simulate"
)

func TestAStayDoesNotDependOnItsNeighbours(t *testing.T) {
	whole, part := simulate.Cohort(simulate.Hospitals[0], 1, 0, 50), simulate.Cohort(simulate.Hospitals[0], 1, 30, 5)
	for i := range part.Stays {
		if part.Stays[i].ID != whole.Stays[30+i].ID || !bytes.Equal(simulate.PSV(part, i), simulate.PSV(whole, 30+i)) {
			t.Errorf("stay %d differs", 30+i)
		}
	}
	if bytes.Equal(simulate.PSV(whole, 0), simulate.PSV(simulate.Cohort(simulate.Hospitals[0], 2, 0, 1), 0)) {
		t.Error("another seed gave the same stay")
	}
}

func TestFilesHoldTheValuesAndTheOnset(t *testing.T) {
	cohort, dir := simulate.Cohort(simulate.Hospitals[1], 1, 0, 100), t.TempDir()
	if err := simulate.WriteFolder(dir, cohort); err != nil {
		t.Fatal(err)
	}
	for i := range cohort.Stays {
		stay := &cohort.Stays[i]
		text, err := os.ReadFile(filepath.Join(dir, stay.ID+".psv"))
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Fields(string(text))
		onset := 0
		for row, line := range lines[1:] {
			cells := strings.Split(line, "|")
			for v, variable := range icu.Challenge {
				got, err := strconv.ParseFloat(cells[v], 64)
				want := cohort.Columns[variable.Name][stay.Start+row]
				if err != nil || cells[v] == "-0" || !math.IsNaN(want) && (got != want || icu.Round(got) != got || !variable.Possible(got)) {
					t.Fatalf("%s row %d: %s is %q, want %v", stay.ID, row, variable.Name, cells[v], want)
				}
			}
			if onset == 0 && cells[len(cells)-1] == "1" {
				onset = row + icu.LabelLead
			}
		}
		if len(lines)-1 != stay.Rows || onset != stay.Onset {
			t.Errorf("%s: %d rows, onset %d; want %d, %d", stay.ID, len(lines)-1, onset, stay.Rows, stay.Onset)
		}
	}
}

// mean averages a variable's readings over the rows that keep accepts.
func mean(c *icu.Cohort, name string, keep func(stay *icu.Stay, t int) bool) float64 {
	sum, count := 0.0, 0.0
	for i := range c.Stays {
		for t, value := range icu.Of(&c.Stays[i], c.Columns[name]) {
			if !math.IsNaN(value) && keep(&c.Stays[i], t) {
				sum, count = sum+value, count+1
			}
		}
	}
	return sum / count
}

func TestSepsisShowsAndTheSitesDiffer(t *testing.T) {
	north, south := simulate.Cohort(simulate.Hospitals[0], 1, 0, 2000), simulate.Cohort(simulate.Hospitals[1], 1, 0, 2000)
	well := func(stay *icu.Stay, _ int) bool { return !stay.Septic }
	if rise := mean(north, "HR", (*icu.Stay).Label) - mean(north, "HR", well); rise < 8 || rise > 25 {
		t.Errorf("heart rate is %.1f higher near onset", rise)
	}
	if shift := mean(south, "MAP", well) - mean(north, "MAP", well); math.Abs(shift-6) > 1 {
		t.Errorf("MAP differs by %.1f between the sites, want about 6", shift)
	}
	if !math.IsNaN(mean(north, "EtCO2", well)) || math.IsNaN(mean(south, "EtCO2", well)) {
		t.Error("only the second site should record EtCO2")
	}
	if excluded := north.Exclude(7); excluded.OnArrival == 0 || excluded.Total() != excluded.OnArrival {
		t.Errorf("excluded %+v, want only some stays septic on arrival", excluded)
	}
}

func BenchmarkThousandStays(b *testing.B) {
	for b.Loop() {
		simulate.Cohort(simulate.Hospitals[0], 1, 0, 1000)
	}
}

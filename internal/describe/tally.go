package describe

import (
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// Tally counts some stays' readings. Tallies add up exactly and in any order, and the zero Tally is
// empty. It holds rare values, so it must not leave the site.
type Tally struct{ variables []*variableTally }

// The hours around onset at which vital signs are aligned.
const (
	firstAligned = -24
	lastAligned  = 6
	alignedScale = 1000 // readings are summed as whole thousandths
)

type variableTally struct {
	Name, Label, Unit string
	Kind              icu.Kind

	ByOutcome [2]sample // non-septic, septic
	Repeats   moments   // over readings that follow another: 1 if equal to it
	Aligned   [lastAligned - firstAligned + 1]moments
}

type moments struct {
	N, Sum, Squares int64
	Patients        crowd
}

func (m moments) plus(other moments) moments {
	return moments{m.N + other.N, m.Sum + other.Sum, m.Squares + other.Squares, m.Patients.plus(other.Patients)}
}

func perStay(kind icu.Kind) bool { return kind == icu.Demographic || kind == icu.Clock }

func outcomeOf(stay *icu.Stay) int {
	if stay.Septic {
		return 1
	}
	return 0
}

func patientOf(stay *icu.Stay) int64 { return int64(seeded.Hash(0, stay.Site, stay.Patient) >> 32) }

// NewTally counts the cohort's readings of the variables.
func NewTally(c *icu.Cohort, variables []icu.Variable) *Tally {
	patients := make([]int64, len(c.Stays))
	for i := range c.Stays {
		patients[i] = patientOf(&c.Stays[i])
	}
	t := &Tally{}
	var counters [2]counter
	for _, variable := range variables {
		v := &variableTally{Name: variable.Name, Label: variable.Label, Unit: variable.Unit, Kind: variable.Kind}
		t.variables = append(t.variables, v)
		column, ok := c.Columns[variable.Name]
		if !ok {
			continue
		}
		var readings []float64
		for i := range c.Stays {
			stay := &c.Stays[i]
			if readings = v.readings(readings, stay, column); len(readings) > 0 {
				v.count(readings, outcomeOf(stay), patients[i], &counters[outcomeOf(stay)])
			}
			if stay.Septic && v.Kind == icu.Vital {
				v.align(stay, column, patients[i])
			}
		}
		for outcome := range counters {
			v.ByOutcome[outcome].Values = counters[outcome].take()
		}
	}
	return t
}

// readings gathers a stay's values into a buffer, without a branch on whether each is missing.
func (v *variableTally) readings(buffer []float64, stay *icu.Stay, column []float64) []float64 {
	values := icu.Of(stay, column)
	if perStay(v.Kind) {
		values = []float64{icu.First(stay, column)}
	}
	buffer = slices.Grow(buffer[:0], len(values))[:len(values)]
	const infinity = 0x7ff << 52
	n := 0
	for _, value := range values {
		buffer[n] = value
		n += int((math.Float64bits(value)&math.MaxInt64 - infinity) >> 63)
	}
	return buffer[:n]
}

func (v *variableTally) count(readings []float64, outcome int, patient int64, values *counter) {
	v.ByOutcome[outcome].Stays++
	v.ByOutcome[outcome].Patients.add(patient)
	before, repeats := math.NaN(), int64(0)
	for _, value := range readings {
		values.add(value)
		if value == before {
			repeats++
		}
		before = value
	}
	if len(readings) > 1 {
		v.Repeats.N += int64(len(readings) - 1)
		v.Repeats.Sum += repeats
		v.Repeats.Patients.add(patient)
	}
}

func (v *variableTally) align(stay *icu.Stay, column []float64, patient int64) {
	for t := max(0, stay.Onset+firstAligned); t < min(stay.Rows, stay.Onset+lastAligned+1); t++ {
		if value := column[stay.Start+t]; !math.IsNaN(value) {
			hour, scaled := &v.Aligned[t-stay.Onset-firstAligned], int64(math.Round(value*alignedScale))
			hour.N, hour.Sum, hour.Squares = hour.N+1, hour.Sum+scaled, hour.Squares+scaled*scaled
			hour.Patients.add(patient)
		}
	}
}

// Add counts other's readings too.
func (t *Tally) Add(other *Tally) {
	for _, from := range other.variables {
		at := slices.IndexFunc(t.variables, func(v *variableTally) bool { return v.Name == from.Name })
		if at < 0 {
			at = len(t.variables)
			t.variables = append(t.variables, &variableTally{Name: from.Name, Label: from.Label, Unit: from.Unit, Kind: from.Kind})
		}
		v := t.variables[at]
		for outcome := range v.ByOutcome {
			v.ByOutcome[outcome] = v.ByOutcome[outcome].plus(from.ByOutcome[outcome])
		}
		v.Repeats = v.Repeats.plus(from.Repeats)
		for hour := range v.Aligned {
			v.Aligned[hour] = v.Aligned[hour].plus(from.Aligned[hour])
		}
	}
}

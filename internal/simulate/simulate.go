// Package simulate makes synthetic ICU stays with known onsets, shaped like the files of the
// PhysioNet 2019 challenge. They serve the demo and the tests, and say nothing about real patients.
package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// Hospital is a case mix and a way of charting.
type Hospital struct {
	Name        string
	FirstID     int     // the number in the id of stay 0
	SepticShare float64 // of all stays, those septic on arrival included
	MeanAge     float64
	Charting    float64            // the chance that an hour's vitals are recorded
	Testing     float64            // how often labs are drawn; 1 is about twice a day
	Offsets     map[string]float64 // added to a variable's values
	Rates       map[string]float64 // multiplies how often a variable is recorded; 0 for never
}

// Hospitals are the demo's two sites. The second has less sepsis, higher pressures and fewer labs.
var Hospitals = [2]Hospital{
	{
		Name: "north", FirstID: 1, SepticShare: 0.12, MeanAge: 63, Charting: 0.93, Testing: 1,
		Rates: map[string]float64{"EtCO2": 0},
	},
	{
		Name: "south", FirstID: 100001, SepticShare: 0.09, MeanAge: 60, Charting: 0.87, Testing: 0.7,
		Offsets: map[string]float64{"HR": -1.5, "SBP": 5, "MAP": 6, "DBP": 6, "Temp": -0.1, "Creatinine": 0.15},
		Rates:   map[string]float64{"Resp": 0.85, "BaseExcess": 0.1, "HCO3": 0.1, "Chloride": 0.2, "TroponinI": 4},
	},
}

// Cohort makes stays first … first+n−1 of a hospital. Stay k is the same whatever first and n are.
func Cohort(h Hospital, seed uint64, first, n int) *icu.Cohort {
	salt := seeded.Hash(seed, "simulate", h.Name)
	cohort := &icu.Cohort{Stays: make([]icu.Stay, n), Columns: make(map[string][]float64, len(icu.Challenge))}
	patients := make([]patient, n)
	for i := range patients {
		k := uint64(first + i)
		patients[i] = admit(&h, rand.New(rand.NewPCG(seeded.Next(salt, 2*k), seeded.Next(salt, 2*k+1))))
		id := fmt.Sprintf("p%06d", h.FirstID+first+i)
		cohort.Stays[i] = icu.Stay{
			Site: h.Name, ID: id, Patient: id,
			Rows: patients[i].rows, Septic: patients[i].septic, Onset: patients[i].onset,
		}
	}
	rows := icu.Pack(cohort.Stays)
	for _, variable := range icu.Challenge {
		cohort.Columns[variable.Name] = icu.Missing(rows)
	}
	chart := newChart(&h, cohort)
	for i := range patients {
		chart.record(&cohort.Stays[i], &patients[i])
	}
	cohort.Group(len(icu.BuiltinGroupings))
	return cohort
}

// patient is the hidden truth about a stay.
type patient struct {
	random      *rand.Rand
	rows, onset int
	septic      bool
	surgical    bool
	age         float64
	frailty     float64 // chronic illness, 0 for the average patient
	episodes    []episode
}

// The processes that move a patient's values. Sepsis drives all of the first three; each also
// occurs alone, which is what makes false alerts.
const (
	inflammation = iota
	shock
	breathing
	bleeding
	processes
)

// state is how strongly each process acts; 1 is a typical septic patient at onset.
type state [processes]float64

// episode is an illness that builds up to a peak and then fades.
type episode struct {
	strength         state
	peak, rise, fall float64 // hours
}

func (e *episode) at(t int) float64 {
	since := float64(t) - e.peak
	if since < 0 {
		return math.Exp(since / e.rise)
	}
	return math.Exp(-since / e.fall)
}

func admit(h *Hospital, random *rand.Rand) patient {
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	p := patient{
		random:   random,
		septic:   random.Float64() < h.SepticShare,
		surgical: random.Float64() < 0.45,
		age:      math.Round(min(max(h.MeanAge+16*random.NormFloat64(), 18), 95)),
		frailty:  random.NormFloat64(),
		rows:     int(min(max(40+13*random.NormFloat64(), 8), 59)),
	}
	if random.Float64() < 0.05 {
		p.rows += int(min(50*random.ExpFloat64(), 200))
	}
	if p.septic {
		p.frailty += 0.35
		p.onset = icu.LabelLead + 1 + int(min(36*random.ExpFloat64(), 280))
		if random.Float64() < 0.08 {
			p.onset = icu.LabelLead // labelled from the first row: septic on arrival
		}
		p.rows = p.onset + 2 + random.IntN(3)
		p.episodes = append(p.episodes, episode{
			strength: state{inflammation: between(0.1, 1.7), shock: between(0, 1.5), breathing: between(0, 1.5)},
			peak:     float64(p.onset), rise: between(5, 16), fall: 48,
		})
	}
	if p.surgical && random.Float64() < 0.6 { // recovery from an operation
		p.episodes = append(p.episodes, episode{
			strength: state{inflammation: between(0, 0.9), bleeding: between(0, 0.8)},
			peak:     between(0, 6), rise: 4, fall: between(6, 18),
		})
	}
	for range 2 {
		if random.Float64() < 0.25 { // a look-alike
			lookAlike := episode{peak: between(0, float64(p.rows)), rise: between(2, 9), fall: between(4, 16)}
			lookAlike.strength[random.IntN(processes)] = between(0.6, 2)
			p.episodes = append(p.episodes, lookAlike)
		}
	}
	return p
}

func (p *patient) state(t int) state {
	var now state
	for i := range p.episodes {
		level := p.episodes[i].at(t)
		for process, strength := range p.episodes[i].strength {
			now[process] += level * strength
		}
	}
	return now
}

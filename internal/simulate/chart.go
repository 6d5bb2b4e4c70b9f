package simulate

import (
	"math"

	"github.com/forewarn/forewarn/internal/icu"
)

// memory is the correlation of a variable's consecutive readings about the patient's own level.
const memory = 0.6

// chart writes down what a hospital's staff would record of its patients.
type chart struct {
	hospital *Hospital
	columns  map[string][]float64
	panels   [panels][]track
}

// track is a signal at one hospital, and its course in the stay being recorded.
type track struct {
	signal
	variable     icu.Variable
	column       []float64
	offset       float64
	level, drift float64
}

func newChart(h *Hospital, cohort *icu.Cohort) *chart {
	c := &chart{hospital: h, columns: cohort.Columns}
	for _, s := range signals {
		if rate, ok := h.Rates[s.name]; ok {
			s.share *= rate
		}
		variable, _ := icu.Find(icu.Challenge, s.name)
		c.panels[s.panel] = append(c.panels[s.panel],
			track{signal: s, variable: variable, column: cohort.Columns[s.name], offset: h.Offsets[s.name]})
	}
	return c
}

func (c *chart) record(stay *icu.Stay, p *patient) {
	c.recordAdmission(stay, p)
	for _, tracks := range c.panels {
		for i := range tracks {
			s := &tracks[i]
			s.level = s.between*p.random.NormFloat64() + s.frailty*p.frailty
			s.drift = p.random.NormFloat64()
		}
	}
	for t := range stay.Rows {
		now := p.state(t)
		for panel, chance := range c.chances(t, &now) {
			if p.random.Float64() >= chance {
				continue
			}
			for i := range c.panels[panel] {
				if s := &c.panels[panel][i]; p.random.Float64() < s.share {
					s.column[stay.Start+t] = s.read(p, &now)
				}
			}
		}
	}
}

// chances gives each panel's chance of being recorded in an hour. Staff test on admission and
// when a patient looks ill, so the pattern of gaps carries a signal, as it does in real records.
func (c *chart) chances(t int, now *state) [panels]float64 {
	concern := 1 + 0.5*(now[inflammation]+now[shock]+now[breathing]+now[bleeding])
	if t >= 1 && t <= 3 {
		concern += 2
	}
	chances := hourlyChance
	for panel := range chances {
		chances[panel] *= concern * c.hospital.Testing
	}
	chances[monitor], chances[thermometer] = c.hospital.Charting, 0.35*c.hospital.Charting
	if t == 0 { // the first hour is seldom charted
		chances[monitor] *= 0.3
		chances[thermometer] *= 0.3
	}
	return chances
}

func (s *track) read(p *patient, now *state) float64 {
	s.drift = memory*s.drift + math.Sqrt(1-memory*memory)*p.random.NormFloat64()
	change := s.level + s.within*s.drift
	for process, strength := range now {
		change += strength * s.effect[process]
	}
	value := s.typical + change
	if s.skewed {
		value = s.typical * math.Exp(change)
	}
	steps := math.Floor((value+s.offset)*s.steps + 0.5) // math.Round would give −0
	return min(max(steps/s.steps, s.variable.Min), s.variable.Max)
}

func (c *chart) recordAdmission(stay *icu.Stay, p *patient) {
	fill := func(name string, value float64) {
		column := icu.Of(stay, c.columns[name])
		for t := range column {
			column[t] = value
		}
	}
	fill("Age", p.age)
	fill("Gender", flag(p.random.Float64() < 0.56))
	if p.random.Float64() < 0.8 {
		fill("Unit1", flag(!p.surgical))
		fill("Unit2", flag(p.surgical))
	}
	fill("HospAdmTime", -math.Ceil(100*math.Exp(1.5+1.8*p.random.NormFloat64()))/100)
	hours := icu.Of(stay, c.columns["ICULOS"])
	for t := range hours {
		hours[t] = float64(t + 1)
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

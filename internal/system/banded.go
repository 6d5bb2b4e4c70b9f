package system

import (
	"errors"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/rule"
)

// banded scores with a rule.
type banded struct{ rule *rule.Rule }

func (m *Model) setRule(r *rule.Rule, variables []icu.Variable) (err error) {
	if m.Rule, err = r.Resolve(variables); err == nil {
		m.Inputs = pick(variables, m.Rule.Variables())
	}
	return err
}

func (b banded) score(_ []icu.Variable, c *icu.Cohort) []float64 { return b.rule.Score(c) }

func (banded) describe(card *Card) { card.Kind = KindRule }

func (b banded) validate(inputs []icu.Variable) error {
	resolved, err := b.rule.Resolve(inputs)
	if err == nil && !slices.Equal(resolved.Variables(), b.rule.Variables()) {
		return errors.New("the rule and the inputs spell a variable differently")
	}
	return err
}

// explain adds up the items that read the same variable.
func (b banded) explain(inputs []icu.Variable, c *icu.Cohort, rows []int) *Explanation {
	e := &Explanation{Features: b.rule.Variables(), Unit: Points}
	carried := make([]float64, c.Rows())
	for _, name := range e.Features {
		measured := c.Column(name)
		for i := range c.Stays {
			icu.CarryForward(icu.Of(&c.Stays[i], carried), icu.Of(&c.Stays[i], measured))
		}
		values, points := make([]float64, len(rows)), make([]float64, len(rows))
		for k, row := range rows {
			values[k] = carried[row]
		}
		for _, item := range b.rule.Items {
			if item.Variable == name {
				scale := item.Scale()
				for k, value := range values {
					points[k] += scale.Points(value)
				}
			}
		}
		variable, _ := icu.Find(inputs, name)
		e.Labels, e.Values, e.Contributions = append(e.Labels, variable.Label), append(e.Values, values), append(e.Contributions, points)
	}
	return e
}

package system

import (
	"errors"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/logit"
)

// Linear is a logistic regression: the log-odds are Intercept plus the terms.
type Linear struct {
	// Leading stands in for a variable before its first measurement, so slopes start from it too.
	Leading    map[string]float32 `json:"leading,omitempty"`
	Terms      []Term             `json:"terms"`
	Intercept  float64            `json:"intercept"`
	Calibrated bool               `json:"calibrated"`
}

// Term is Weight·(x − Mean)/Scale, where x is the feature or, if that is unknown, Fill.
type Term struct {
	Feature string  `json:"feature"`
	Fill    float32 `json:"fill"`
	Mean    float64 `json:"mean"`
	Scale   float64 `json:"scale"`
	Weight  float64 `json:"weight"`
}

// addTo adds the term's value at each row to out.
func (term *Term) addTo(out []float64, column []float32) {
	fill, mean, slope := term.Fill, term.Mean, term.Weight/term.Scale
	for t, value := range column[:len(out)] {
		if math.IsNaN(float64(value)) {
			value = fill
		}
		out[t] += slope * (float64(value) - mean)
	}
}

func (l *Linear) features(inputs []icu.Variable) (*feature.Set, error) {
	names := make([]string, len(l.Terms))
	for j, term := range l.Terms {
		names[j] = term.Feature
	}
	return feature.New(names, inputs, l.Leading)
}

func (l *Linear) score(inputs []icu.Variable, c *icu.Cohort) []float64 {
	scores := make([]float64, c.Rows())
	validated(l.features(inputs)).Each(c, func(from int, columns [][]float32) {
		block := scores[from : from+len(columns[0])]
		for j := range l.Terms {
			l.Terms[j].addTo(block, columns[j])
		}
		for t, sum := range block {
			block[t] = logit.Sigmoid(l.Intercept + sum)
		}
	})
	return scores
}

// explain measures each term from the training mean, which makes it the exact SHAP value for
// features taken as independent.
func (l *Linear) explain(inputs []icu.Variable, c *icu.Cohort, rows []int) *Explanation {
	e, columns := explanationOf(validated(l.features(inputs)), c, rows)
	e.Base = l.Intercept
	for j, column := range columns {
		e.Contributions = append(e.Contributions, make([]float64, len(rows)))
		l.Terms[j].addTo(e.Contributions[j], column)
	}
	return e
}

func (l *Linear) describe(card *Card) {
	card.Kind, card.Learned, card.Probability, card.Calibrated = KindLogistic, true, true, l.Calibrated
}

func (l *Linear) validate(inputs []icu.Variable) error {
	if slices.ContainsFunc(l.Terms, func(term Term) bool { return term.Scale <= 0 }) {
		return errors.New("a term has no positive scale")
	}
	_, err := l.features(inputs)
	return err
}

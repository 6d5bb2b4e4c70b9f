package system

import (
	"errors"

	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/gbdt/xgboost"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/logit"
)

// Trees is one forest over named features. Bagging and calibration are folded into its leaves.
type Trees struct {
	Features   []string     `json:"features"`
	Calibrated bool         `json:"calibrated"`
	Forest     *gbdt.Forest `json:"forest"`
}

func (f *Trees) score(inputs []icu.Variable, c *icu.Cohort) []float64 {
	scores := make([]float64, c.Rows())
	validated(feature.New(f.Features, inputs, nil)).Each(c, func(from int, columns [][]float32) {
		block := scores[from : from+len(columns[0])]
		f.Forest.Margins(columns, block)
		for t, margin := range block {
			block[t] = logit.Sigmoid(margin)
		}
	})
	return scores
}

func (f *Trees) explain(inputs []icu.Variable, c *icu.Cohort, rows []int) *Explanation {
	e, columns := explanationOf(validated(feature.New(f.Features, inputs, nil)), c, rows)
	e.Contributions, e.Base = f.Forest.SHAP(columns)
	return e
}

func (f *Trees) describe(card *Card) {
	card.Kind, card.Learned, card.Probability, card.Calibrated = KindTrees, true, true, f.Calibrated
}

func (f *Trees) validate(inputs []icu.Variable) error {
	if f.Forest == nil {
		return errors.New("it has no forest")
	}
	if _, err := feature.New(f.Features, inputs, nil); err != nil {
		return err
	}
	return f.Forest.Validate(len(f.Features))
}

// XGBoost writes the model's trees in XGBoost's JSON format. It returns nil for any other model.
func (m *Model) XGBoost() ([]byte, error) {
	if m.Trees == nil {
		return nil, nil
	}
	return xgboost.Export(m.Trees.Forest, m.Trees.Features)
}

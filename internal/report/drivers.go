package report

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
	"github.com/forewarn/forewarn/internal/system"
)

const (
	plottedFeatures = 20
	plottedEffects  = 6
)

var unmeasuredPen = chart.Pen{Color: chart.Ink, Dash: dotted, Width: 1.2}

func (v *view) drivers() []page.Block {
	tabs := v.perSite(func(s *siteView) []page.Block {
		if systems := perSystem(s.candidates(), v.effects); len(systems.Panes) > 0 {
			return []page.Block{systems}
		}
		return nil
	})
	if len(tabs.Panes) == 0 {
		return nil
	}
	return []page.Block{page.Prose("Each score splits exactly into the effects of its inputs: SHAP values for trees, terms for a linear model, points for a rule. " +
		"They show what a system leans on, not what causes illness."), tabs}
}

func (v *view) effects(e *entry) []page.Block {
	if e.Effects == nil || len(e.Effects.Features) == 0 {
		return nil
	}
	features, measure := e.Effects.Features, "Mean |effect|"
	if e.card.Kind == system.KindTrees {
		measure = "Mean |SHAP|"
	}
	table := &page.Table{Name: "importance_" + e.stem, Columns: []page.Column{{Title: "Input"}, {Title: "Feature"}, {Title: measure, Unit: e.Effects.Unit}}}
	panel := chart.Panel{X: chart.Axis{Label: measure + " (" + e.Effects.Unit + ")", Zero: true}}
	for row, feature := range features[:min(len(features), plottedFeatures)] {
		panel.Y.Rows = append(panel.Y.Rows, feature.Label)
		panel.Add(rowBar(row, 0, feature.Importance, e.pen.Color))
		table.Add(page.Text(feature.Label), page.Text(feature.Feature), asArea.cell(feature.Importance))
	}
	figures := []page.Block{&page.Figure{
		Name: "importance_" + e.stem, Title: "The inputs that matter most", Rank: page.Detail, Chart: rowChart(panel, 20),
		Caption: page.Textf("Over a sample of %s. <code>results.json</code> has all %s.", counted(e.Effects.Rows, "hour"), counted(len(features), "input")),
	}}
	if binned := filtered(features, func(f describe.Effect) bool { return len(f.Bins) > 1 }); e.card.Learned && len(binned) > 0 {
		panels := mapped(binned[:min(len(binned), plottedEffects)], func(feature describe.Effect) chart.Panel {
			return e.effectPanel(feature, variableOf(feature.Feature, v.variables).Unit)
		})
		figures = append(figures, &page.Figure{
			Name: "effects_" + e.stem, Title: "Value against effect", Rank: page.Detail,
			Chart: chart.Chart{Panels: panels, Columns: 2, Height: 144, Legend: []chart.Key{
				{Label: "measured", Pen: chart.Pen{Color: e.pen.Color}}, {Label: "not measured", Pen: unmeasuredPen},
			}},
			Caption: page.Textf("Height is the mean effect on the score, in %s. Each dot is a bin of many patients, and the band holds the middle half of their effects.", e.Effects.Unit),
		})
	}
	return []page.Block{page.Columns(figures...), page.Fold{Summary: "The same inputs as a table", Blocks: []page.Block{table}}}
}

func (e *entry) effectPanel(feature describe.Effect, unit string) chart.Panel {
	along := func(height func(describe.EffectBin) eval.Number) []chart.Point {
		return mapped(feature.Bins, func(bin describe.EffectBin) chart.Point { return at(bin.Value, height(bin)) })
	}
	means := along(func(bin describe.EffectBin) eval.Number { return bin.Effect })
	subject, aspect, _ := strings.Cut(feature.Label, ", ")
	unmeasured := eval.None()
	if feature.Unmeasured != nil {
		unmeasured = feature.Unmeasured.Effect
	}
	return chart.Panel{Title: withUnit(subject, unit), X: chart.Axis{Label: cmp.Or(aspect, "value")}, Layers: []chart.Layer{
		chart.Horizontal(0, guide), chart.Horizontal(float64(unmeasured), unmeasuredPen),
		chart.Band{
			Low:   along(func(bin describe.EffectBin) eval.Number { return bin.P25 }),
			High:  along(func(bin describe.EffectBin) eval.Number { return bin.P75 }),
			Color: chart.Tint(e.pen.Color, bandOpacity),
		},
		chart.Line{Points: means, Pen: chart.Pen{Color: e.pen.Color, Width: 1}},
		chart.Marks{Points: means, Color: e.pen.Color, Shape: chart.SmallDot},
	}}
}

// inVariablesUnit matches the ending of a feature that is in the unit of its variable.
var inVariablesUnit = regexp.MustCompile(`_(last|step|(mean|min|max|dev|change)\d+)$`)

// variableOf finds the variable whose unit a feature has. A count or a ratio has none.
func variableOf(feature string, variables []icu.Variable) icu.Variable {
	variable, _ := icu.Find(variables, inVariablesUnit.ReplaceAllString(feature, ""))
	return variable
}

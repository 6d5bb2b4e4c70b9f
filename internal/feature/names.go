package feature

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/rule"
)

// Limits, far above real use.
const (
	maxWindow     = 168
	maxNameLength = 256
	maxFeatures   = 10000
)

// suffixed splits a name such as HR_mean6 into its subject, operation and window.
var suffixed = regexp.MustCompile(`^(.+)_([a-z]+)([1-9][0-9]{0,2})?$`)

// New prepares the named features. Leading, which may be nil, gives some variables a value to
// stand in before their first measurement.
func New(names []string, variables []icu.Variable, leading map[string]float32) (*Set, error) {
	if len(names) == 0 {
		return nil, errors.New("there are no features")
	}
	if len(names) > maxFeatures {
		return nil, fmt.Errorf("there are %d features, and at most %d are supported", len(names), maxFeatures)
	}
	b := &builder{variables: map[string]icu.Variable{}, leading: leading, known: map[string]*node{}}
	for _, variable := range variables {
		b.variables[variable.Name] = variable
	}
	set := &Set{names: names}
	for _, name := range names {
		var output *node
		if len(name) <= maxNameLength {
			output = b.resolve(name)
		}
		switch {
		case b.ambiguous != "":
			return nil, fmt.Errorf("%q is both a variable of the study and one of forewarn's features; rename the variable", b.ambiguous)
		case output == nil:
			return nil, fmt.Errorf("the feature %.300q is unknown; did you mean %q? A new variable is declared under variables", name, b.nearest(name))
		case slices.Contains(set.outputs, output):
			return nil, fmt.Errorf("the feature %q is named twice", name)
		}
		set.outputs = append(set.outputs, output)
	}
	set.nodes = b.nodes
	return set, nil
}

// builder turns names into nodes, each once.
type builder struct {
	variables map[string]icu.Variable
	leading   map[string]float32
	known     map[string]*node
	nodes     []*node
	ambiguous string
}

// resolve returns nil for a name that means nothing.
func (b *builder) resolve(name string) *node {
	if n, ok := b.known[name]; ok {
		return n
	}
	n := b.computed(name)
	if variable, ok := b.variables[name]; ok {
		if n != nil {
			b.ambiguous = name
		}
		n = ofMeasurements(variable, variable.Label+", as measured", narrow)
	}
	if n != nil {
		n.position = len(b.nodes)
		b.nodes = append(b.nodes, n)
	}
	b.known[name] = n
	return n
}

// computed makes the node of any feature but a bare variable.
func (b *builder) computed(name string) *node {
	if score, ok := scores()[name]; ok {
		return ofRule(score.rule, score.label)
	}
	if formula, ok := formulas[name]; ok {
		return b.ofFormula(formula)
	}
	parts := suffixed.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	subject, operation := parts[1], parts[2]
	window, _ := strconv.Atoi(parts[3])
	if window > maxWindow {
		return nil
	}
	variable, isVariable := b.variables[subject]
	happening, isEvent := events[subject]
	if isVariable && isEvent {
		b.ambiguous = subject
	}
	if isVariable {
		happening = measurementOf(variable.Label, subject)
	}
	switch {
	case isVariable && parts[2]+parts[3] == "last":
		return b.ofLatest(variable)
	case isVariable && parts[2]+parts[3] == "step":
		return ofMeasurements(variable, variable.Label+", change from the result before", step)
	case (isVariable || isEvent) && parts[2]+parts[3] == "now":
		return ofEvent(happening)
	case isVariable || isEvent:
		if summary, ok := eventSummaries[operation]; ok {
			return b.ofSummary(summary, subject+"_now", window)
		}
		subject += "_last"
	}
	if summary, ok := summaries[operation]; ok {
		return b.ofSummary(summary, subject, window)
	}
	return nil
}

func (b *builder) ofSummary(summary summary, name string, window int) *node {
	input := b.resolve(name)
	if input == nil || window == 0 {
		return nil
	}
	return &node{
		label: input.label + ", " + fmt.Sprintf(summary.words, window), variables: input.variables, counts: input.counts,
		fill: func(b *block, out []float32) {
			for i := range b.stays {
				summary.kernel(icu.Of(&b.stays[i], out), icu.Of(&b.stays[i], b.columns[input.position]), window)
			}
		},
	}
}

func (b *builder) ofLatest(variable icu.Variable) *node {
	leading, ok := b.leading[variable.Name]
	if !ok {
		leading = unknown
	}
	return ofMeasurements(variable, variable.Label, func(out []float32, in []float64) { carry(out, in, leading) })
}

func ofEvent(e event) *node {
	return &node{label: e.label, variables: e.variables, counts: true, fill: func(b *block, out []float32) {
		clear(out)
		for _, name := range e.variables {
			e.mark(out, b.variable(name, len(out)))
		}
	}}
}

func ofMeasurements(variable icu.Variable, label string, kernel func(out []float32, in []float64)) *node {
	return &node{label: label, variables: []string{variable.Name}, fill: func(b *block, out []float32) {
		measured := b.variable(variable.Name, len(out))
		for i := range b.stays {
			kernel(icu.Of(&b.stays[i], out), icu.Of(&b.stays[i], measured))
		}
	}}
}

func ofRule(score *rule.Rule, label string) *node {
	scales := make([]rule.Scale, len(score.Items))
	for k, item := range score.Items {
		scales[k] = item.Scale()
	}
	return &node{label: label, variables: score.Variables(), fill: func(b *block, out []float32) {
		clear(out)
		for k, item := range score.Items {
			measured := b.variable(item.Variable, len(out))
			for i := range b.stays {
				rule.AddPoints(scales[k], icu.Of(&b.stays[i], out), icu.Of(&b.stays[i], measured))
			}
		}
	}}
}

func (b *builder) ofFormula(f formula) *node {
	n := &node{label: f.label}
	inputs := make([]*node, len(f.inputs))
	for k, name := range f.inputs {
		if inputs[k] = b.resolve(name); inputs[k] == nil {
			return nil
		}
		n.variables = append(n.variables, inputs[k].variables...)
		n.counts = n.counts || inputs[k].counts
	}
	n.fill = func(b *block, out []float32) {
		copy(out, b.columns[inputs[0].position])
		for _, input := range inputs[1:] {
			f.fold(out, b.columns[input.position])
		}
		if f.average {
			for t := range out {
				out[t] /= float32(len(inputs))
			}
		}
	}
	return n
}

func (b *builder) nearest(name string) string {
	known := slices.Sorted(maps.Keys(formulas))
	for _, variable := range slices.Sorted(maps.Keys(b.variables)) {
		known = append(known, variable, variable+"_last", variable+"_mean6", variable+"_change6")
	}
	return fault.Nearest(name[:min(len(name), maxNameLength)], known)
}

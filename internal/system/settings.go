package system

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/study"
)

// settings is study.Options with the defaults filled in. The two meet through their JSON keys.
type settings struct {
	Carry int    `json:"carry"`
	Scale string `json:"scale"`

	L2           float64  `json:"l2"`
	PreOnsetOnly bool     `json:"pre_onset_only"`
	AddVariables []string `json:"add_variables"`

	Trees            int            `json:"trees"`
	Forests          int            `json:"forests"`
	Rate             float64        `json:"rate"`
	Depth            int            `json:"depth"`
	Leaves           int            `json:"leaves"`
	MinLeafRows      int            `json:"min_leaf_rows"`
	MinChildHessian  float64        `json:"min_child_hessian"`
	Bins             int            `json:"bins"`
	ColumnShare      float64        `json:"column_share"`
	RowShare         float64        `json:"row_share"`
	NegativeShare    float64        `json:"negative_share"`
	Jitter           float64        `json:"jitter"`
	MixForests       bool           `json:"mix_forests"`
	RandomThresholds bool           `json:"random_thresholds"`
	Monotone         map[string]int `json:"monotone"`
	EarlyStop        int            `json:"early_stop"`
	Search           int            `json:"search"`
}

// optionsByKind lists the options that apply to each kind of system.
var optionsByKind = map[string][]string{
	KindOutside:  {"carry", "scale"},
	KindLogistic: {"l2", "pre_onset_only", "add_variables"},
	KindTrees: {
		"trees", "forests", "mix_forests", "rate", "depth", "leaves", "min_leaf_rows", "min_child_hessian", "l2", "bins", "column_share",
		"row_share", "negative_share", "jitter", "random_thresholds", "monotone", "early_stop", "search", "pre_onset_only", "add_variables",
	},
}

// optionRanges gives the lowest and highest value of each number.
var optionRanges = map[string][2]float64{
	"carry": {0, 8760}, "l2": {0, 1e9}, "trees": {1, 20000}, "forests": {1, 50}, "rate": {1e-4, 1}, "depth": {1, 20},
	"leaves": {0, 4096}, "min_leaf_rows": {1, 1e9}, "min_child_hessian": {0, 1e9}, "bins": {2, 256}, "column_share": {0.01, 1},
	"row_share": {0.01, 1}, "negative_share": {0.001, 1}, "jitter": {0, 2}, "early_stop": {0, 20000}, "search": {0, 500},
}

// byKey gives the fields of options or settings under their keys, as JSON decodes them.
func byKey(fields any) (map[string]any, error) {
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, errors.New("an option is not a finite number")
	}
	var values map[string]any
	return values, json.Unmarshal(text, &values)
}

// with lays the given options over the settings. A monotone entry joins the default ones.
func (s settings) with(options study.Options) (settings, error) {
	s.Monotone = maps.Clone(s.Monotone)
	text, err := json.Marshal(options)
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	return s, err
}

// checkOptions refuses an option that does not apply to the kind of system or is out of range.
func checkOptions(options study.Options, kind string) error {
	given, err := byKey(options)
	if err != nil {
		return err
	}
	allowed := optionsByKind[kind]
	for _, key := range slices.Sorted(maps.Keys(given)) {
		number, _ := given[key].(float64)
		limits, limited := optionRanges[key]
		switch {
		case len(allowed) == 0:
			return fmt.Errorf("%s does not apply to this system, which takes no options; remove it", key)
		case !slices.Contains(allowed, key):
			return fmt.Errorf("%s does not apply to this system; its options are %s", key, strings.Join(allowed, ", "))
		case limited && (number < limits[0] || number > limits[1]):
			return fmt.Errorf("%s is %v; it must be from %v to %v", key, plain(number), plain(limits[0]), plain(limits[1]))
		}
	}
	return nil
}

// check refuses settings that are each in range but cannot work.
func (s *settings) check(kind string) error {
	_, knownScale := scaleEnds[s.Scale]
	switch {
	case kind == KindOutside && !knownScale:
		return fmt.Errorf("scale is %q; it must be points, probability (0 to 1) or percent (0 to 100)", s.Scale)
	case kind == KindLogistic && s.L2 < 1e-6:
		return errors.New("l2 must be at least 0.000001 for a logistic model, or it may have no best fit")
	case s.Leaves == 1:
		return errors.New("leaves must be 2 or more, or 0 to grow each tree to its full depth")
	case s.Search == 1:
		return errors.New("search must try 2 settings or more, or be 0 for none")
	}
	return nil
}

// directions gives the monotone constraint of each feature.
func (s *settings) directions(features []string) ([]int8, error) {
	directions := make([]int8, len(features))
	for _, name := range slices.Sorted(maps.Keys(s.Monotone)) {
		j, direction := slices.Index(features, name), s.Monotone[name]
		if j < 0 {
			return nil, fmt.Errorf("monotone names %q, which is not a feature of this system; did you mean %q?", name, fault.Nearest(name, features))
		}
		if direction < -1 || direction > 1 {
			return nil, fmt.Errorf("monotone gives %s %d; it must be 1 (rising), -1 (falling) or 0 (free)", name, direction)
		}
		directions[j] = int8(direction)
	}
	return directions, nil
}

// list gives the settings that apply to the kind, for the report.
func (s *settings) list(kind string) []Setting {
	values, _ := byKey(s) // checkOptions has refused what JSON cannot hold
	var list []Setting
	for _, key := range optionsByKind[kind] {
		if text := plain(values[key]); text != "" {
			list = append(list, Setting{Name: key, Value: text})
		}
	}
	return list
}

// plain writes a decoded JSON value as a study file would have it.
func plain(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
	case float64:
		if value == math.Trunc(value) {
			return fmt.Sprintf("%.0f", value)
		}
		return fmt.Sprint(value)
	case []any:
		for _, element := range value {
			parts = append(parts, plain(element))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+": "+plain(value[key]))
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(parts, ", ")
}

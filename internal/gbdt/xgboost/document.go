// Package xgboost reads and writes forests in XGBoost's JSON model format.
package xgboost

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type document struct {
	Learner *learner `json:"learner"`
	Version []int    `json:"version"`
}

type learner struct {
	Attributes   map[string]string `json:"attributes"`
	FeatureNames []string          `json:"feature_names"`
	FeatureTypes []string          `json:"feature_types"`
	Booster      booster           `json:"gradient_booster"`
	Model        modelParam        `json:"learner_model_param"`
	Objective    objective         `json:"objective"`
}

type modelParam struct {
	BaseScore string `json:"base_score"`
	Classes   string `json:"num_class"`
	Features  string `json:"num_feature"`
	Targets   string `json:"num_target"`
}

type objective struct {
	Name string `json:"name"`
	Loss struct {
		PositiveWeight string `json:"scale_pos_weight"`
	} `json:"reg_loss_param"`
}

type booster struct {
	Name  string   `json:"name"`
	Model ensemble `json:"model"`
	// Dart scales each tree by a weight. Older versions nest its trees in a second booster.
	Nested *struct {
		Model ensemble `json:"model"`
	} `json:"gbtree,omitempty"`
	TreeWeights []float `json:"weight_drop,omitempty"`
}

type ensemble struct {
	Param struct {
		PerRound string `json:"num_parallel_tree"`
		Trees    string `json:"num_trees"`
	} `json:"gbtree_model_param"`
	RoundStarts []int32  `json:"iteration_indptr"`
	Outputs     []int32  `json:"tree_info"`
	Trees       treeList `json:"trees"`
	TreeWeights []float  `json:"weight_drop,omitempty"`
}

type tree struct {
	ID    int `json:"id"`
	Param struct {
		Deleted  string `json:"num_deleted"`
		Features string `json:"num_feature"`
		Nodes    string `json:"num_nodes"`
		LeafSize string `json:"size_leaf_vector"`
	} `json:"tree_param"`

	Left        []index   `json:"left_children"` // −1 at a leaf
	Right       []index   `json:"right_children"`
	Parents     []int32   `json:"parents"`
	Feature     []index   `json:"split_indices"`
	Value       []float   `json:"split_conditions"` // a threshold, or a leaf's value
	DefaultLeft []boolean `json:"default_left"`
	SplitType   []int32   `json:"split_type"` // 1: categorical
	BaseWeights []float   `json:"base_weights"`
	LossChanges []float   `json:"loss_changes"`
	Cover       []float   `json:"sum_hessian"`

	Categories       []int32 `json:"categories"`
	CategoryNodes    []int32 `json:"categories_nodes"`
	CategorySegments []int32 `json:"categories_segments"`
	CategorySizes    []int32 `json:"categories_sizes"`
}

// treeList stops reading at maxTrees, since a few bytes of JSON make a large struct.
type treeList []tree

func (l *treeList) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, err := decoder.Token(); err != nil || open != json.Delim('[') {
		return errors.New("trees is not a list")
	}
	for *l = nil; decoder.More(); {
		if len(*l) == maxTrees {
			return fmt.Errorf("it has more than %d trees", maxTrees)
		}
		var t tree
		if err := decoder.Decode(&t); err != nil {
			return fmt.Errorf("tree %d: %w", len(*l), err)
		}
		*l = append(*l, t)
	}
	return nil
}

// These types refuse null, which encoding/json would read as 0.
type (
	float   float32
	index   int32
	boolean int8 // 0 or 1, which old versions wrote as false or true
)

// MarshalJSON writes an exponent, because XGBoost rejects a float that looks like an integer.
func (f float) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'E', -1, 32), nil
}

func (f *float) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 32)
	*f = float(value)
	return refuse(text, "number", err)
}

func (i *index) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseInt(string(text), 10, 32)
	*i = index(value)
	return refuse(text, "whole number", err)
}

func (b *boolean) UnmarshalJSON(text []byte) error {
	set, err := strconv.ParseBool(string(text))
	if *b = 0; set {
		*b = 1
	}
	return refuse(text, "0 or 1", err)
}

func refuse(text []byte, kind string, err error) error {
	if err != nil {
		return fmt.Errorf("found %.20q in place of a %s", text, kind)
	}
	return nil
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?Infinity|NaN`)

// quoteNonFinite turns the bare NaN and Infinity that XGBoost writes, and JSON forbids, into strings.
func quoteNonFinite(data []byte) []byte {
	if !bytes.Contains(data, []byte("Infinity")) && !bytes.Contains(data, []byte("NaN")) {
		return data
	}
	return stringOrNonFinite.ReplaceAllFunc(data, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return strconv.AppendQuote(nil, string(match))
	})
}

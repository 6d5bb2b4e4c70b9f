// Package xgboost reads and writes forests in XGBoost's JSON model format.
package xgboost

import (
	"bytes"
	"fmt"
	"strconv"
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
	RoundStarts []int32 `json:"iteration_indptr"`
	Outputs     []int32 `json:"tree_info"`
	Trees       []tree  `json:"trees"`
	TreeWeights []float `json:"weight_drop,omitempty"`
}

type tree struct {
	ID    int `json:"id"`
	Param struct {
		Deleted  string `json:"num_deleted"`
		Features string `json:"num_feature"`
		Nodes    string `json:"num_nodes"`
		LeafSize string `json:"size_leaf_vector"`
	} `json:"tree_param"`

	Left        []int32 `json:"left_children"` // −1 at a leaf
	Right       []int32 `json:"right_children"`
	Parents     []int32 `json:"parents"`
	Feature     []int32 `json:"split_indices"`
	Value       []float `json:"split_conditions"` // a threshold, or a leaf's value
	DefaultLeft []flag  `json:"default_left"`
	SplitType   []int32 `json:"split_type"` // 1: categorical
	BaseWeights []float `json:"base_weights"`
	LossChanges []float `json:"loss_changes"`
	Cover       []float `json:"sum_hessian"`

	Categories       []int32 `json:"categories"`
	CategoryNodes    []int32 `json:"categories_nodes"`
	CategorySegments []int32 `json:"categories_segments"`
	CategorySizes    []int32 `json:"categories_sizes"`
}

// float is written with an exponent, because XGBoost rejects a float that looks like an integer.
type float float32

func (f float) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, float64(f), 'E', -1, 32), nil
}

// flag is 0 or 1, which old versions wrote as false or true.
type flag int8

func (f *flag) UnmarshalJSON(text []byte) error {
	set, err := strconv.ParseBool(string(bytes.TrimSpace(text)))
	if err != nil {
		return fmt.Errorf("default_left holds %.20q, not 0 or 1", text)
	}
	if set {
		*f = 1
	}
	return nil
}

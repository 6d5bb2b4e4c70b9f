package xgboost

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/forewarn/forewarn/internal/gbdt"
)

// XGBoost stores the base as a float32 probability, which keeps six decimals only of these margins.
const lowestBase, highestBase = -12, 2

// Export writes a binary:logistic model that XGBoost 2.1 and later can load.
func Export(f *gbdt.Forest, featureNames []string) ([]byte, error) {
	if err := f.Validate(len(featureNames)); err != nil {
		return nil, fmt.Errorf("exporting to XGBoost: %w", err)
	}
	base, trees := f.Base, f.Trees
	if base < lowestBase || base > highestBase || len(trees) == 0 {
		var constant gbdt.Tree
		constant.AddNodes(1)
		constant.Value[0], constant.Cover[0] = float32(base), 1
		base, trees = 0, append([]gbdt.Tree{constant}, trees...)
	}
	features := strconv.Itoa(len(featureNames))
	l := &learner{
		Attributes:   map[string]string{},
		FeatureNames: append([]string{}, featureNames...),
		FeatureTypes: slices.Repeat([]string{"float"}, len(featureNames)),
		Booster:      booster{Name: "gbtree"},
		// Without brackets: XGBoost 2 silently reads a bracketed base score as 0.5.
		Model:     modelParam{strconv.FormatFloat(1/(1+math.Exp(-base)), 'E', -1, 32), "0", features, "1"},
		Objective: objective{Name: "binary:logistic"},
	}
	l.Objective.Loss.PositiveWeight = "1"
	model := &l.Booster.Model
	model.Param.PerRound, model.Param.Trees = "1", strconv.Itoa(len(trees))
	model.Outputs, model.RoundStarts = make([]int32, len(trees)), []int32{0}
	for i := range trees {
		model.Trees = append(model.Trees, exportTree(&trees[i], i, features))
		model.RoundStarts = append(model.RoundStarts, int32(i+1))
	}
	return json.Marshal(document{Learner: l, Version: []int{2, 1, 4}})
}

func exportTree(from *gbdt.Tree, id int, features string) tree {
	n := len(from.Left)
	none := []int32{}
	t := tree{
		ID: id, Left: slices.Repeat([]index{-1}, n), Right: slices.Repeat([]index{-1}, n),
		Parents: make([]int32, n), Feature: make([]index, n), SplitType: make([]int32, n), DefaultLeft: make([]boolean, n),
		Value: make([]float, n), BaseWeights: make([]float, n), LossChanges: make([]float, n), Cover: make([]float, n),
		Categories: none, CategoryNodes: none, CategorySegments: none, CategorySizes: none,
	}
	t.Param.Deleted, t.Param.Features, t.Param.Nodes, t.Param.LeafSize = "0", features, strconv.Itoa(n), "1"
	t.Parents[0] = math.MaxInt32
	for node, left := range from.Left {
		t.Value[node], t.Cover[node] = float(from.Value[node]), float(from.Cover[node])
		if left == 0 {
			t.BaseWeights[node] = t.Value[node]
			continue
		}
		t.Left[node], t.Right[node], t.Feature[node] = index(left), index(left+1), index(from.Feature[node])
		t.Parents[left], t.Parents[left+1] = int32(node), int32(node)
		if from.MissingLeft[node] {
			t.DefaultLeft[node] = 1
		}
	}
	return t
}

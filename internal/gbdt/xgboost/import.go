package xgboost

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/forewarn/forewarn/internal/gbdt"
)

// Limits on what Import reads, far beyond any model in use.
const (
	maxBytes    = 256 << 20
	maxTrees    = 100_000
	maxFeatures = 1 << 20
)

// Import reads a model of a yes-or-no label that XGBoost saved as JSON, and its feature names, which
// are nil if it has none. A model that stopped early ends at its best round, as it does in XGBoost's
// scikit-learn wrapper. The error says what is wrong with the file, for the caller to name it.
func Import(data []byte) (*gbdt.Forest, []string, error) {
	l, err := decode(data)
	if err != nil {
		return nil, nil, err
	}
	if err := l.checkSupported(); err != nil {
		return nil, nil, fmt.Errorf("unsupported XGBoost model: %w", err)
	}
	forest, err := l.forest()
	if err != nil {
		return nil, nil, fmt.Errorf("corrupt XGBoost model: %w; save it again with save_model", err)
	}
	if len(l.FeatureNames) == 0 {
		return forest, nil, nil
	}
	return forest, l.FeatureNames, nil
}

func decode(data []byte) (*learner, error) {
	const advice = `save it with save_model("model.json")`
	if len(data) > maxBytes {
		return nil, fmt.Errorf("the XGBoost model is larger than %d MB; train fewer or smaller trees", maxBytes>>20)
	}
	if bytes.HasPrefix(data, []byte("{L")) {
		return nil, errors.New("the XGBoost model is in the binary UBJSON format; " + advice)
	}
	var d document
	if err := json.Unmarshal(quoteNonFinite(bytes.TrimPrefix(data, []byte("\ufeff"))), &d); err != nil {
		return nil, fmt.Errorf("not a readable XGBoost JSON model (%w); %s", err, advice)
	}
	if d.Learner == nil {
		return nil, errors.New("not an XGBoost model, since it has no learner; " + advice)
	}
	return d.Learner, nil
}

func (l *learner) checkSupported() error {
	switch {
	case l.Booster.Name != "gbtree" && l.Booster.Name != "dart":
		return fmt.Errorf("its booster is %.40q; train it with gbtree", l.Booster.Name)
	case !slices.Contains([]string{"binary:logistic", "reg:logistic", "binary:logitraw"}, l.Objective.Name):
		return fmt.Errorf("its objective is %.40q; train it with binary:logistic", l.Objective.Name)
	case !atMostOne(l.Model.Classes) || !atMostOne(l.Model.Targets):
		return errors.New("it has several outputs; train it on one yes-or-no label")
	}
	for _, t := range l.Booster.ensemble().Trees {
		if slices.ContainsFunc(t.SplitType, func(kind int32) bool { return kind != 0 }) {
			return errors.New("it has categorical splits; give XGBoost those features as numbers")
		}
	}
	return nil
}

func atMostOne(count string) bool { return count == "" || count == "0" || count == "1" }

func (b *booster) ensemble() *ensemble {
	if b.Nested != nil {
		return &b.Nested.Model
	}
	return &b.Model
}

func (l *learner) forest() (*gbdt.Forest, error) {
	features, err := l.features()
	if err != nil {
		return nil, err
	}
	base, err := l.base()
	if err != nil {
		return nil, err
	}
	model := l.Booster.ensemble()
	weights := slices.Concat(l.Booster.TreeWeights, model.TreeWeights)
	if model.Param.Trees != strconv.Itoa(len(model.Trees)) || len(weights) > 0 && len(weights) != len(model.Trees) {
		return nil, fmt.Errorf("it holds %d trees, which is not the number that it states", len(model.Trees))
	}
	if slices.ContainsFunc(model.Outputs, func(output int32) bool { return output != 0 }) {
		return nil, errors.New("a tree belongs to an output that the model lacks")
	}
	used, err := model.treesUpTo(l.Attributes["best_iteration"])
	if err != nil {
		return nil, err
	}
	forest := &gbdt.Forest{Base: base, Trees: make([]gbdt.Tree, used)}
	for i := range forest.Trees {
		weight := float(1)
		if len(weights) > 0 {
			weight = weights[i]
		}
		if forest.Trees[i], err = model.Trees[i].convert(weight); err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
	}
	return forest, forest.Validate(features)
}

func (l *learner) features() (int, error) {
	n, err := strconv.Atoi(l.Model.Features)
	if err != nil || n < 0 || n > maxFeatures {
		return 0, fmt.Errorf("num_feature is %.20q", l.Model.Features)
	}
	names := slices.Compact(slices.Sorted(slices.Values(l.FeatureNames)))
	if len(l.FeatureNames) > 0 && (len(l.FeatureNames) != n || len(names) != n) {
		return 0, fmt.Errorf("it has %d names, %d of them different, for %d features", len(l.FeatureNames), len(names), n)
	}
	return n, nil
}

// base returns the base margin, rounded as XGBoost rounds it.
func (l *learner) base() (float64, error) {
	score, err := strconv.ParseFloat(strings.Trim(l.Model.BaseScore, "[]"), 32)
	if l.Objective.Name != "binary:logitraw" {
		score = float64(float32(-math.Log(float64(1/float32(score) - 1))))
	}
	if err != nil || math.IsNaN(score) || math.IsInf(score, 0) {
		return 0, fmt.Errorf("base_score is %.40q", l.Model.BaseScore)
	}
	return score, nil
}

// treesUpTo counts the trees up to and including a round, or all if round is empty.
func (e *ensemble) treesUpTo(round string) (int, error) {
	if round == "" {
		return len(e.Trees), nil
	}
	perRound, err := strconv.Atoi(cmp.Or(e.Param.PerRound, "1"))
	if err != nil || perRound < 1 {
		return 0, fmt.Errorf("num_parallel_tree is %.20q", e.Param.PerRound)
	}
	best, err := strconv.Atoi(round)
	if err != nil || best < 0 || best >= len(e.Trees)/perRound {
		return 0, fmt.Errorf("best_iteration is %.20q, but there are %d rounds", round, len(e.Trees)/perRound)
	}
	return (best + 1) * perRound, nil
}

// convert copies the nodes that the root leads to, which leaves out the pruned ones. It visits none twice.
func (t *tree) convert(weight float) (gbdt.Tree, error) {
	var out gbdt.Tree
	n := len(t.Left)
	if n == 0 || t.Param.Nodes != strconv.Itoa(n) ||
		len(t.Right) != n || len(t.Feature) != n || len(t.Value) != n || len(t.DefaultLeft) != n || len(t.Cover) != n {
		return out, errors.New("its lists of nodes are empty or differ in length")
	}
	if !atMostOne(t.Param.LeafSize) {
		return out, errors.New("its leaves hold several values")
	}
	out.AddNodes(1)
	seen := make([]bool, n)
	seen[0] = true
	queue := []index{0}
	for at := 0; at < len(queue); at++ {
		node := queue[at]
		out.Value[at], out.Cover[at] = float32(t.Value[node]), float32(t.Cover[node])
		if t.Left[node] == -1 && t.Right[node] == -1 {
			out.Value[at] *= float32(weight)
			continue
		}
		for _, child := range []index{t.Left[node], t.Right[node]} {
			if child < 0 || int(child) >= n {
				return out, fmt.Errorf("node %d has child %d, which does not exist", node, child)
			}
			if seen[child] {
				return out, fmt.Errorf("node %d is reached twice, so the nodes form a cycle or share a branch", child)
			}
			seen[child], queue = true, append(queue, child)
		}
		// An infinite threshold parts missing values from all others, as the largest finite one does.
		out.Value[at] = min(max(out.Value[at], -math.MaxFloat32), math.MaxFloat32)
		left := out.AddNodes(2)
		out.Left[at], out.Feature[at], out.MissingLeft[at] = left, int32(t.Feature[node]), t.DefaultLeft[node] == 1
	}
	return out, nil
}

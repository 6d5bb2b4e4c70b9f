package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/forewarn/forewarn/bench/must"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// recipe is how a system's trees are grown.
type recipe struct {
	Params        gbdt.Params
	Forests       int
	NegativeShare float64
}

func featuresOf(name string, science *study.Science, c *icu.Cohort) feature.Matrix {
	return system.Features(system.NeedsOf(study.System{Name: name, Use: name}).Features, science, c)
}

// recipeOf trains a system on a few stays and reads the settings off its card, so that the
// benchmark follows the system's defaults.
func recipeOf(ctx context.Context, name string, science *study.Science, c *icu.Cohort) recipe {
	const enoughStays = 200
	few := c.Take(c.Stays[:enoughStays])
	features := featuresOf(name, science, few)
	index := make([]int, len(few.Stays))
	for i := range index {
		index[i] = i
	}
	model := must.Get(system.Train(ctx, study.System{Name: name, Use: name}, science, system.TrainingSet{
		Stays: few.Stays,
		Each: func(_ context.Context, visit func([]icu.Stay, []int, feature.Matrix) error) error {
			return visit(few.Stays, index, features)
		},
	}, nil))
	settings := map[string]string{}
	for _, setting := range model.Card().Settings {
		settings[setting.Name] = setting.Value
	}
	whole := func(key string) int { return must.Get(strconv.Atoi(settings[key])) }
	number := func(key string) float64 { return must.Get(strconv.ParseFloat(settings[key], 64)) }
	return recipe{
		Forests: whole("forests"), NegativeShare: number("negative_share"),
		Params: gbdt.Params{
			Trees: whole("trees"), MaxDepth: whole("depth"), MaxLeaves: whole("leaves"), MinLeafRows: whole("min_leaf_rows"),
			Bins: whole("bins"), EarlyStop: whole("early_stop"), Rate: number("rate"), L2: number("l2"),
			MinChildHessian: number("min_child_hessian"), ColumnShare: number("column_share"), RowShare: number("row_share"),
			RandomThresholds: must.Get(strconv.ParseBool(settings["random_thresholds"])),
			Monotone:         directions(settings["monotone"], features.Names),
		},
	}
}

// directions reads a setting such as "HR_last: 1, SBP_last: -1".
func directions(setting string, features []string) []int8 {
	byFeature := make([]int8, len(features))
	for entry := range strings.SplitSeq(setting, ", ") {
		if name, direction, found := strings.Cut(entry, ": "); found {
			byFeature[slices.Index(features, name)] = int8(must.Get(strconv.ParseInt(direction, 10, 8)))
		}
	}
	return byFeature
}

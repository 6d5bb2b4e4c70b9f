package gate

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

func figuresWith(auroc float64) *eval.Site {
	own := eval.System{Name: "own"}
	own.AUROC.Value = eval.Number(auroc)
	return &eval.Site{Systems: []eval.System{own}}
}

func TestVerdicts(t *testing.T) {
	results := &report.Results{
		Study:   study.Science{Gates: []study.Gate{{Figure: "auroc", AtLeast: new(0.7), AtMost: new(0.9)}}},
		Systems: []system.Card{{Name: "own"}, {Name: "random", Baseline: true}},
		Absent:  []string{"offline"},
		Sites: []report.Site{
			{Name: "on the limit", Figures: figuresWith(0.7)},
			{Name: "too good", Figures: figuresWith(0.95)},
			{Name: "no cases", Figures: figuresWith(math.NaN())},
			{Name: "bad drop", Figures: figuresWith(0.8), Drop: &report.Drop{Figures: figuresWith(0.6)}},
			{Name: "tiny drop", Figures: figuresWith(0.8), Drop: &report.Drop{}},
			{Name: "pooled", Pooled: true},
		},
	}
	reasons := map[string]string{}
	for _, verdict := range Judge(results, &results.Sites[0]) {
		require.Equal(t, "own", verdict.System)
		require.Equal(t, verdict.Reason == "", verdict.Passed)
		reasons[verdict.Site] = verdict.Reason
	}
	require.Equal(t, map[string]string{
		"on the limit": "", "too good": "0.95 is above 0.9", "bad drop": "0.6 is below 0.7", "offline": "the site did not answer",
		"no cases": "it cannot be computed on these stays", "tiny drop": "it cannot be computed on these stays",
	}, reasons)
}

func TestASiteDoesNotPassForDriftFromItself(t *testing.T) {
	results := &report.Results{Study: study.Science{Gates: []study.Gate{{Figure: "value_drift", AtMost: new(0.5)}}}, Sites: []report.Site{{Name: "only"}}}
	failed := Failed(Judge(results, &results.Sites[0]))
	require.Len(t, failed, 1)
	require.Contains(t, failed[0].Reason, "second site")
}

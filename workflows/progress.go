package workflows

import (
	"slices"
	"time"

	"github.com/forewarn/forewarn/activities"
)

// ProgressQuery is the name of the query that answers with a Progress.
const ProgressQuery = "progress"

// Stages lists a study's stages in order.
var Stages = []string{"parse", "features", "train", "score", "evaluate", "report"}

var stageOf = map[string]string{
	activities.Plan: "parse", activities.Parse: "parse", activities.Enrol: "parse",
	activities.Features: "features",
	activities.Design:   "train", activities.Trial: "train", activities.Train: "train",
	activities.Score:     "score",
	activities.Calibrate: "evaluate", activities.Sweep: "evaluate", activities.Freeze: "evaluate", activities.Assess: "evaluate",
	activities.Explain: "evaluate", activities.Transport: "evaluate", activities.Merge: "evaluate", activities.Release: "evaluate",
	activities.Report: "report", activities.Predict: "report",
}

// Progress is how far a study has come.
type Progress struct {
	Stages   map[string]Count
	Awaiting map[string]string `json:",omitempty"` // the task queue of each site whose own worker has work to do
}

// Count is a stage's activities so far. Total grows as the study learns what is needed.
type Count struct{ Done, Total int }

// Ledger adds up the work of activities, by stage.
type Ledger map[string]*StageWork

// StageWork is the work of one stage.
type StageWork struct {
	Count
	Computed, Reused int
	Busy             []Span // sorted and apart
}

// Span is a time during which an activity ran.
type Span struct{ Start, End time.Time }

func (l Ledger) stage(name string) *StageWork {
	if l[name] == nil {
		l[name] = &StageWork{}
	}
	return l[name]
}

func (l Ledger) expect(activity string, tasks int) { l.stage(stageOf[activity]).Total += tasks }

func (l Ledger) record(activity string, done *activities.Done) {
	l.stage(stageOf[activity]).add(&StageWork{Count{Done: 1}, done.Computed, done.Reused, []Span{{done.Start, done.End}}})
}

// add takes other's finished work. What it expected is counted already.
func (s *StageWork) add(other *StageWork) {
	s.Done, s.Computed, s.Reused = s.Done+other.Done, s.Computed+other.Computed, s.Reused+other.Reused
	spans := slices.Concat(s.Busy, other.Busy)
	slices.SortFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	s.Busy = spans[:0]
	for _, span := range spans {
		if last := len(s.Busy) - 1; last < 0 || span.Start.After(s.Busy[last].End) {
			s.Busy = append(s.Busy, span)
		} else if span.End.After(s.Busy[last].End) {
			s.Busy[last].End = span.End
		}
	}
}

func (l Ledger) counts() map[string]Count {
	counts := map[string]Count{}
	for _, name := range Stages {
		if work := l[name]; work != nil {
			counts[name] = work.Count
		}
	}
	return counts
}

func (l Ledger) stages() map[string]activities.Stage {
	stages := map[string]activities.Stage{}
	for _, name := range Stages {
		work := l.stage(name)
		var busy time.Duration
		for _, span := range work.Busy {
			busy += span.End.Sub(span.Start)
		}
		stages[name] = activities.Stage{Seconds: busy.Round(time.Microsecond).Seconds(), Computed: work.Computed, Reused: work.Reused}
	}
	return stages
}

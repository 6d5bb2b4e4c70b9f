package activities

import (
	"slices"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// baseline describes a site as it was at its first drop of some size. Drift is measured from it.
type baseline struct {
	Tick      int                     `json:"tick"`
	Profile   describe.Profile        `json:"profile"`
	Stays     map[string]baselineStay `json:"stays"`
	Rewritten int                     `json:"rewritten,omitempty"` // the last tick that found many of them changed
}

// baselineStay is a stay as the profile has it.
type baselineStay struct {
	Content uint64 `json:"content"`
	Digest  uint64 `json:"digest"`
	Shape   uint64 `json:"shape"`
	Latest  uint64 `json:"latest,omitempty"` // its Content when it was last seen to differ
}

// shapeOf is what a correction of readings leaves as it was, and another patient seldom shares.
func shapeOf(stay *icu.Stay) uint64 { return seeded.Hash(uint64(stay.Rows), stay.Groups...) }

func newBaseline(tick int, stays []icu.Stay, profile describe.Profile) baseline {
	b := baseline{Tick: tick, Stays: map[string]baselineStay{}}
	b.describe(stays, profile)
	return b
}

func (b *baseline) describe(stays []icu.Stay, profile describe.Profile) {
	b.Profile = profile
	for _, stay := range stays {
		b.Stays[stay.ID] = baselineStay{Content: stay.Content, Digest: stay.Digest, Shape: shapeOf(&stay)}
	}
}

// revise returns the stays from which to describe the baseline again, or nil if it holds as it is.
// reported is the last tick that reported on the site.
func (b *baseline) revise(tick, reported int, stays []icu.Stay, least int) []icu.Stay {
	unchanged, corrected := b.find(stays)
	var justNow []icu.Stay
	for _, stay := range corrected {
		if known := b.Stays[stay.ID]; known.Latest != stay.Content {
			known.Latest, justNow = stay.Content, append(justNow, stay)
			b.Stays[stay.ID] = known
		}
	}
	for _, stay := range unchanged {
		known := b.Stays[stay.ID]
		known.Latest = 0
		b.Stays[stay.ID] = known
	}
	if icu.CountPatients(justNow) >= eval.MinPatients {
		b.Rewritten = tick
	}
	// A damaged export looks like a correction, and would pass if it were compared with itself.
	if len(corrected) == 0 || b.Rewritten > reported {
		return nil
	}
	// A small baseline hides drift, so a few corrections are not worth the stays that have gone.
	left := slices.Concat(unchanged, corrected)
	if icu.CountPatients(left) < least || 2*len(left) < len(b.Stays) && icu.CountPatients(corrected) < eval.MinPatients {
		return nil
	}
	return left
}

// find picks out the baseline's stays, less those whose ids have gone to other stays.
func (b *baseline) find(stays []icu.Stay) (unchanged, corrected []icu.Stay) {
	others := 0
	for _, stay := range stays {
		switch known, isKnown := b.Stays[stay.ID]; {
		case !isKnown:
		case known.Content == stay.Content:
			unchanged = append(unchanged, stay)
		case known.Shape == shapeOf(&stay), known.Digest == stay.Digest && stay.Digest != 0:
			corrected = append(corrected, stay)
		default:
			others++
		}
	}
	if others > len(corrected) {
		return unchanged, nil // these have the old shape by chance
	}
	return unchanged, corrected
}

package ingest

import (
	"fmt"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

// labelRun follows one stay's labels, which may come in any order.
type labelRun struct {
	on, off          bool
	firstOn, lastOff int64
	offAt            fault.Place
}

func (l *labelRun) note(time int64, label int8, place fault.Place) {
	switch {
	case label == positive && (!l.on || time < l.firstOn):
		l.on, l.firstOn = true, time
	case label == negative && (!l.off || time > l.lastOff):
		if !l.turnsOff() { // keep the first row that is at fault
			l.offAt = place
		}
		l.off, l.lastOff = true, time
	}
}

func (l *labelRun) turnsOff() bool { return l.on && l.off && l.lastOff >= l.firstOn }

func (l *labelRun) check() error {
	if l.turnsOff() {
		return l.offAt.Errorf("the label turns off again after it was 1. Keep it 1 to the end of the stay, or give onsets in a `stays:` table")
	}
	return nil
}

// labelColumn finds a table's label and its lead. It returns −1 if there is none that can be used.
// The format's own lead, if it has one, is usual.
func labelColumn(h *header, request Request, usual *int, q *Quality) int {
	at := h.find("label")
	if at < 0 {
		return -1
	}
	name, lead := h.names[at], request.Site.LabelLead
	if cell.Name(name) == strings.ToLower(challengeLabel) {
		name, usual = challengeLabel, new(icu.LabelLead)
	}
	if lead == nil {
		lead = usual
	}
	if lead == nil {
		if !request.Unlabelled || request.Audit {
			h.fail("how many hours before onset does the label %s turn on? Say so with `label_lead:`, which is 0 if it turns on at onset", printable(name))
		}
		include(&q.Notes, "The label "+name+" was not read, since the site has no label_lead.")
		return -1
	}
	if q.LabelColumn != "" && q.LabelLead != *lead {
		h.fail("the label here is %s, but %s in another file. Give all files the same label", printable(name), printable(q.LabelColumn))
	}
	q.Labelled, q.LabelColumn, q.LabelLead = true, max(q.LabelColumn, name), *lead
	return at
}

// countLabelled adds a stay's hours, as far as they need a label: after a positive one they do not.
func (q *Quality) countLabelled(f *facts) {
	hours, labelled := f.Rows, f.negativeRows
	if f.labels.on {
		hours, labelled = min(hours, max(0, int(floorDiv(f.labels.firstOn-f.Start, hour)))+1), labelled+1
	}
	q.HoursToLabel, q.LabelledHours = q.HoursToLabel+hours, q.LabelledHours+min(labelled, hours)
}

func (q *Quality) sparseLabelsNote() []string {
	const enough = 0.75
	if labelled := share(q.LabelledHours, q.HoursToLabel); labelled < enough {
		return []string{fmt.Sprintf("Only %.0f%% of hours have a label, counting each stay up to its first positive one. An onset may be earlier than its label shows, "+
			"and a stay taken as free of sepsis may have had it in the other hours. Label every hour, or give the onsets in a stays table.", 100*labelled)}
	}
	return nil
}

const noOutcome = "nothing says who had the outcome. Name a label column with `columns: {label: …}` and `label_lead:`, " +
	"or give a `stays:` table with an onset column. `forewarn check` and `forewarn score` need neither"

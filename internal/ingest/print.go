package ingest

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

func (q *Quality) onsetSentence() string {
	switch {
	case !q.Labelled:
		return "The data has no labels or onsets."
	case q.LabelColumn == "":
		return "Onsets are given as times."
	}
	return fmt.Sprintf("The label column %q is taken to turn on %d h before onset.", q.LabelColumn, q.LabelLead)
}

// Print writes all that reading found, for the site's own eyes: it names files and rare codes.
func (q *Quality) Print(w io.Writer) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	found := q.findings(0)
	line("Format: %s. %s", found.Format, printable(found.Onsets))
	for _, note := range found.Notes {
		line("Note: %s", printable(note))
	}
	for _, join := range found.Joins {
		line("Join of %s: %d of its %d ids match a stay; it covers %d of %d stays.", join.Table, join.MatchedIDs, join.IDs, join.Covered, join.Stays)
	}
	if q.RepeatedRows > 0 {
		line("Rows exported twice, read once: %d", q.RepeatedRows)
	}
	if len(q.Ignored) > 0 {
		line("Files not read: %s", printable(strings.Join(q.Ignored, ", ")))
	}
	if len(q.Unused) > 0 {
		line("Columns not used: %s", printable(strings.Join(q.Unused, ", ")))
	}
	heading := "\nValues dropped:\n"
	for _, variable := range found.Variables {
		if variable.Dropped()+variable.Bounds > 0 {
			line("%s  %s\t%d of %d\t%s", heading, printable(variable.Variable), variable.Dropped(), variable.Readings, variable.Reasons())
			heading = ""
		}
	}
	if heading != "" {
		line("No values were dropped.")
	}
	if len(found.Unmapped) > 0 {
		line("\nUnmapped codes, by number of readings:")
	}
	for _, code := range found.Unmapped {
		line("  %d\t%s", code.Readings, printable(code.Code))
	}
	_ = table.Flush() // into a strings.Builder, which cannot fail
	_, _ = io.WriteString(w, text.String())
}

// Reasons says in words why readings were dropped, as in "2 impossible, 1 text".
func (c Counts) Reasons() string {
	var reasons []string
	for _, reason := range []struct {
		count int
		words string
	}{
		{c.Impossible, "impossible"}, {c.Text, "text"}, {c.Outside, "outside any stay"}, {c.Repeated, "exported twice"},
		{c.Partial, "parts of an incomplete sum"}, {c.Bounds, "kept at their bound"},
	} {
		if reason.count > 0 {
			reasons = append(reasons, fmt.Sprintf("%d %s", reason.count, reason.words))
		}
	}
	return strings.Join(reasons, ", ")
}

// printable keeps a user's text from steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

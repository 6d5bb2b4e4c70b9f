package report_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/report"
)

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	plain := []string{"A", "training_setB", "history-trees"}
	labels := append([]string{"a", "../up", "..", "", "a/b", "a b", "a\\b", "NUL", "病院", "-rf", "x.xgboost", strings.Repeat("x", 300)}, plain...)
	stems, seen := report.FileNames(labels), map[string]bool{}
	for _, label := range labels {
		stem := strings.ToLower(stems[label])
		if !regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,47}$`).MatchString(stem) || stem == "nul" || seen[stem] {
			t.Errorf("%q became %q", label, stems[label])
		}
		if seen[stem] = true; slices.Contains(plain, label) && stems[label] != label {
			t.Errorf("plain %q became %q", label, stems[label])
		}
	}
	slices.Reverse(labels)
	if !maps.Equal(stems, report.FileNames(labels)) {
		t.Error("the stems depend on the labels' order")
	}
}

package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/seeded"
)

const maxStem = 48

var (
	plainStem  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`) // no file on Windows
	unsafeRun  = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// FileNames gives each label a stem for file names that is safe on any system and differs from
// the others in more than letter case. A plain label is its own stem. No stem holds a dot.
func FileNames(labels []string) map[string]string {
	labels = slices.Compact(slices.Sorted(slices.Values(labels)))
	stems, taken := make(map[string]string, len(labels)), map[string]bool{}
	claim := func(label, stem string) {
		if folded := strings.ToLower(stem); !taken[folded] {
			stems[label], taken[folded] = stem, true
		}
	}
	for _, label := range labels {
		if len(label) <= maxStem && plainStem.MatchString(label) && !deviceName.MatchString(label) {
			claim(label, label)
		}
	}
	for _, label := range labels {
		readable := unsafeRun.ReplaceAllString(label, "-")
		readable = strings.Trim(readable[:min(len(readable), maxStem-7)], "-")
		for attempt := uint64(0); stems[label] == ""; attempt++ {
			mark := seeded.Hash(attempt, "file name", label) >> 40
			claim(label, strings.TrimPrefix(fmt.Sprintf("%s-%06x", readable, mark), "-"))
		}
	}
	return stems
}

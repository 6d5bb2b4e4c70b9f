package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// fenced is the content of a page's code blocks in one language.
func fenced(page, language string) (text string) {
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		text += block[1]
	}
	return text
}

func TestThePageOnAVendorsScoreWorks(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/vendor-score.md")
	must(t, err)
	d := newDesk(t)
	must(t, os.CopyFS(d.path("examples/vendor"), os.DirFS("../examples/vendor")))
	equal(t, "the page's study", fenced(string(page), "yaml"), d.read("examples/vendor/study.yaml"))

	said := ""
	for line := range strings.Lines(fenced(string(page), "sh")) {
		arguments, isOurs := strings.CutPrefix(line, "forewarn ")
		if !isOurs {
			t.Fatalf("cannot run %q", line)
		}
		said += d.succeed(strings.Fields(arguments)...)
	}
	d.mentions(said, "60 stays", "Join of scores", "Unmapped codes", "PAIN", "vendor-report/report.html")
	vendor := d.output("vendor-report").summary("ward", "vendor")
	equal(t, "the threshold in use", vendor["frozen_threshold"], "6")
	if !(vendor.number("unscored") < 0.5 && vendor.number("frozen_false_alerts_per_day") > 0) {
		t.Errorf("the vendor's score was not judged: %v", vendor)
	}
}

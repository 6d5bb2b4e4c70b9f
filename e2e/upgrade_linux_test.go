package e2e

import (
	"os"
	"strings"
	"testing"
)

// upgraded is the same desk with another build. A build is named by the source that the binary
// embeds, so a copy in which a letter of that differs stands for one, without a second compilation.
func (d *desk) upgraded() *desk {
	d.Helper()
	other := d.with()
	other.program = d.TempDir() + "/forewarn"
	changed := strings.Replace(d.read(d.program), "module github.com/forewarn/forewarn\n", "Module github.com/forewarn/forewarn\n", 1)
	must(d, os.WriteFile(other.program, []byte(changed), 0o700))
	return other
}

func TestAnotherBuildServesNoOldNumbers(t *testing.T) {
	old := oneWard(t, stays(north, 0, 150), settings{"monitor": "{settle: 0s}"})
	upgraded := old.upgraded()
	t.Parallel() // not sooner: a child of another test would inherit the open copy, and keep it from running

	old.succeed(createPaused...)
	before := old.tick()
	out := upgraded.run()
	for _, name := range stageNames {
		equal(t, "what "+name+" reused", out.stages()[name].Reused, 0)
	}

	drop := stays(north, 150, 30)
	old.deliver("ward", drop)
	upgraded.startWorker()
	old.mentions(old.start(runArguments()...).expect(failed).message(), "same build")
	after := upgraded.tick()
	newStays, _ := included(drop)
	equal(t, "the stays of the drop after the upgrade", after.results().Sites[0].Drop.Stays, newStays)
	after.equalsIn(before, "models/timetable.json")
}

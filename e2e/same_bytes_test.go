package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

func TestExecutionSettingsChangeNoByte(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings settings
		cores    string
	}{
		"small shards on one core":   {settings{"shard_size": "37"}, "1"},
		"small slices on many cores": {settings{"thresholds_per_activity": "13", "shard_size": "128"}, "7"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			twoHospitals(t, c.settings).with("GOMAXPROCS=" + c.cores).run().equals(unbroken(t))
		})
	}
}

func TestOneActivityPerThresholdChangesNoByte(t *testing.T) {
	t.Parallel()
	// Enough systems for the sweep to go through child workflows.
	systems := "[news2"
	for i := range 10 {
		systems += fmt.Sprintf(", {use: random, name: chance-%d}", i)
	}
	d := oneWard(t, stays(north, 0, 40), settings{"systems": systems + "]"})
	whole := d.run("--state", "whole")
	d.edit("study.yaml", func(text string) string { return text + "thresholds_per_activity: 1\n" })
	d.startWorker()
	d.run().equals(whole)
	if workflows := len(d.histories(1)); workflows < 2 {
		t.Errorf("the study ran in %d workflow", workflows)
	}
}

func TestArchivesChangeNoByte(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t, settings{"sites": "[{name: north, data: north.tar.gz}, {name: south, data: south.zip}]", "shard_size": "110"})
	d.pack("north")
	d.pack("south")
	d.run().equals(unbroken(t))
}

func TestS3ChangesNoByte(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]func(testing.TB) blobtest.Server{"in memory": blobtest.Fake, "real": blobtest.Real} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := server(t)
			d := twoHospitals(t).with(server.Env()...)
			d.pack("south")
			bucket := d.upload(server, "north", "south.zip")
			d.study(settings{"sites": "[{name: north, data: " + bucket + "/north/}, {name: south, data: " + bucket + "/south.zip}]"})
			d.run("--store", server.Bucket(t)+"/store").equals(unbroken(t))
			equal(t, "the number of local artifacts", len(d.list(defaultStore)), 0)
		})
	}
}

func TestFilesAsPeopleSaveThemChangeNoByte(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	for i, name := range d.list("north") {
		switch name = "north/" + name; i % 5 {
		case 0:
			d.edit(name, func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") })
		case 1:
			d.edit(name, func(text string) string { return "\ufeff" + text })
		case 2:
			d.edit(name, func(text string) string { return text + "\n" })
		case 3:
			d.editCells(name, func(lines [][]string) {
				for _, cells := range lines {
					slices.Reverse(cells)
				}
			})
		}
	}
	d.write("north/.DS_Store", "\x00\x00\x00\x01Bud1")
	d.write("north/index.html", "<html><body>Index of /north</body></html>")
	d.with("TZ=Pacific/Auckland").run().equals(unbroken(t))
}

func TestRerunComputesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t, settings{"shard_size": "100"})
	d.run()
	again := d.run()
	again.equals(unbroken(t))
	for _, name := range stageNames {
		equal(t, "what "+name+" computed again", again.stages()[name].Computed, 0)
	}
	equal(t, "the shards reused", again.stages()["parse"].Reused, 6)

	d.study(settings{"shard_size": "100", "beds": "12", "resamples": "50"})
	restaffed := d.run().stages()
	for _, name := range []string{"parse", "features", "train", "score"} {
		equal(t, "what "+name+" computed for other resamples", restaffed[name].Computed, 0)
	}
	equal(t, "the reports made", restaffed["report"].Computed, 1)
}

func TestChangeAtTheSameSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	cohort := stays(north, 0, 120)
	d, file := oneWard(t, cohort, settings{"shard_size": "40"}), "ward/"+calmStay(cohort)
	setPulse := func(pulse string) {
		d.editCells(file, func(lines [][]string) {
			for _, cells := range lines[1:] {
				cells[0] = pulse
			}
		})
	}
	setPulse("100")
	before := d.run()
	info, err := os.Stat(d.path(file))
	must(t, err)
	setPulse("180")
	must(t, os.Chtimes(d.path(file), info.ModTime(), info.ModTime()))

	after := d.run()
	if after.file("operating_points.csv") == before.file("operating_points.csv") {
		t.Error("the corrected file changed no operating point")
	}
	equal(t, "the shards parsed again", after.stages()["parse"].Computed, 1)
	after.equals(d.run("--state", "cold"))

	d.remove(file)
	equal(t, "the stays after a removal", d.run().summary("ward", "news2").number("stays"), after.summary("ward", "news2").number("stays")-1)
}

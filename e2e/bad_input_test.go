package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

func TestBadFileIsNamed(t *testing.T) {
	t.Parallel()
	cohort := stays(north, 0, 20)
	name := calmStay(cohort)
	file := "ward/" + name
	for title, c := range map[string]struct {
		spoil func(d *desk)
		want  []string
	}{
		"cut off": {func(d *desk) {
			d.edit(file, func(text string) string {
				lines := strings.SplitAfter(text, "\n")
				return strings.Join(lines[:4], "") + lines[4][:40]
			})
		}, []string{"line 5"}},
		"empty": {func(d *desk) { d.write(file, "") }, []string{"empty"}},
		"no header": {func(d *desk) {
			d.edit(file, func(text string) string { return text[strings.Index(text, "\n")+1:] })
		}, []string{"header"}},
		"word for a number":    {func(d *desk) { d.setCell(file, 4, "Temp", "febrile") }, []string{"line 4", "column Temp", "febrile"}},
		"label of 2":           {func(d *desk) { d.setCell(file, 6, "SepsisLabel", "2") }, []string{"line 6", "column SepsisLabel"}},
		"label that turns off": {func(d *desk) { d.setCell(file, 3, "SepsisLabel", "1") }, []string{"line 4", "column SepsisLabel"}},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			d := oneWard(t, cohort)
			c.spoil(d)
			message := d.refuseRun()
			d.mentions(message, append(c.want, name)...)
			equal(t, "the message of check", d.refuse("check", "study.yaml"), message)
		})
	}
}

func TestBadSiteIsNamed(t *testing.T) {
	t.Parallel()
	cohort := stays(north, 0, 20)
	name := calmStay(cohort)
	for title, c := range map[string]struct {
		spoil func(d *desk)
		want  []string
	}{
		"stay twice": {func(d *desk) { d.write("ward/copies/"+name, d.read("ward/"+name)) }, []string{strings.TrimSuffix(name, ".psv"), "twice"}},
		"missing":    {func(d *desk) { d.remove("ward") }, []string{"ward"}},
		"empty": {func(d *desk) {
			d.remove("ward")
			must(d, os.Mkdir(d.path("ward"), 0o700))
		}, []string{"ward"}},
		"cut-off archive": {func(d *desk) {
			d.pack("ward")
			d.edit("ward.tar.gz", func(text string) string { return text[:len(text)/2] })
			d.study(rulesOnly, settings{"sites": "[{data: ward.tar.gz}]"})
		}, []string{"ward.tar.gz"}},
		"missing bucket": {func(d *desk) {
			d.env = append(d.env, blobtest.Fake(d).Env()...)
			d.study(rulesOnly, settings{"sites": "[{data: s3://absent/ward}]"})
		}, []string{"s3://absent", "bucket"}},
		"closed bucket": {func(d *desk) { d.study(rulesOnly, settings{"sites": "[{data: s3://private/ward}]"}) }, []string{"s3://private", "denied"}},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			d := oneWard(t, cohort)
			c.spoil(d)
			d.mentions(d.refuseRun(), c.want...)
		})
	}
}

func TestBadInputIsNotRetriedAndLosesNothing(t *testing.T) {
	t.Parallel()
	cohort := stays(north, 0, 60)
	d, file := oneWard(t, cohort), "ward/"+calmStay(cohort)
	d.startWorker()
	good, intact := d.run(), d.read(file)

	d.setCell(file, 2, "HR", "fast")
	d.refuse(runArguments()...)
	d.output("out").equals(good)
	failures := 0
	for _, event := range slices.Concat(d.histories(2)...) {
		if event.GetActivityTaskFailedEventAttributes() != nil {
			failures++
		} else if attempt := event.GetActivityTaskStartedEventAttributes().GetAttempt(); attempt > 1 {
			t.Errorf("an activity reached attempt %d", attempt)
		}
	}
	equal(t, "the number of failed activities", failures, 1)

	d.write(file, intact)
	d.run().equals(good)
}

func TestWrongStudyNamesItsLine(t *testing.T) {
	t.Parallel()
	const sites = "sites:\n  - {name: ward, data: ward}\n"
	for text, want := range map[string][]string{
		sites + "min_onst: 0\n":                            {"line 3", "min_onst", "min_onset"},
		"sites:\n  - {name: ward, dta: ward}\n":            {"line 2", "dta", `"data"`},
		sites + "systems: [news]\n":                        {"line 3", "news2"},
		sites + "systems: [trend-logistic]\n":              {"line 3", "train"},
		sites + "train: [wards]\n":                         {"line 3", `"ward"`},
		sites + "window: long\n":                           {"line 3", "long"},
		sites + "gates: [{figure: auroc_, at_least: 1}]\n": {"line 3", `"auroc"`},
	} {
		d := newDesk(t)
		d.write("study.yaml", text)
		d.mentions(d.refuseRun(), append(want, "study.yaml")...)
	}
}

func TestWrongUsage(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for command, want := range map[string]string{
		"rnu":                  "rnu",
		"run":                  "arg",
		"run study.yaml --uot": "--uot",
		"run absent.yaml":      "absent.yaml",
		"score news2 ward":     "out",
		"schedule":             "create",
	} {
		d.mentions(d.refuse(strings.Fields(command)...), want)
	}
}

func TestLeakageIsRefused(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.write("south/renamed.psv", d.read("north/"+calmStay(stays(north, 0, siteStays))))
	d.mentions(d.refuseRun(), "leakage", "renamed", "north", "south")
	d.mentions(d.refuse("check", "study.yaml"), "leakage")
}

func TestCopiesAcrossASplitAreInSample(t *testing.T) {
	t.Parallel()
	for _, validation := range []string{"holdout", "cv"} {
		d := oneWard(t, stays(north, 0, 150), settings{"systems": "[trend-logistic]", "train": "[ward]", "validation": validation})
		equal(t, "in_sample without copies", d.run().summary("ward", "trend-logistic")["in_sample"], "false")
		d.deliver("ward", withRandomIDs(stays(north, 0, 150)))
		equal(t, "in_sample with them", d.run().summary("ward", "trend-logistic")["in_sample"], "true")
	}
}

func TestWhatCannotBeComparedSaysWhy(t *testing.T) {
	t.Parallel()
	d, calm := oneWard(t, stays(south, 0, 300), settings{"window": "3", "snooze": "12"}), stays(north, 0, 60)
	d.run()
	d.mentions(d.read("out/report.html"), "Not even screening everyone catches")
	for i := range calm.Stays {
		calm.Stays[i].Septic = false
	}
	d.deliver("calm", calm)
	d.study(rulesOnly, settings{"sites": "[{data: calm}, {data: ward}]"})
	news := d.run().summary("ward", "news2")
	equal(t, "the comparison with a timetable that knows no onset", news["burden_over_timetable"], "")
	equal(t, "that with always-on being missing", news["burden_over_always_on"] == "", false)
	d.mentions(d.read("out/report.html"), "No timetable could be made", "No threshold could be frozen")
}

func TestSitesMayShareIDs(t *testing.T) {
	t.Parallel()
	d, namesakes := twoHospitals(t), south
	namesakes.FirstID = north.FirstID
	d.remove("south")
	d.deliver("south", stays(namesakes, 0, siteStays))
	equal(t, "the AUROC", d.run().summary("south", "history-trees")["auroc"], unbroken(t).summary("south", "history-trees")["auroc"])
}

package e2e

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Run these one at a time on a quiet machine:
//
//	go test ./e2e -run '^$' -bench ThePapersStudy -benchtime 3x -timeout 0

const setAStays, setBStays = 20336, 10000

func scaled(b *testing.B, stays int) int {
	return int(float64(stays) * envNumber(b, "FOREWARN_SCALE", 1))
}

// eachStay visits the first files of one of the public archives.
func (d *desk) eachStay(archive string, count int, visit func(i int, name, text string)) {
	file, err := os.Open(d.path(archive + ".tar.gz"))
	must(d, err)
	defer func() { must(d, file.Close()) }()
	unzipped, err := gzip.NewReader(file)
	must(d, err)
	for members, i := tar.NewReader(unzipped), 0; i < count; {
		member, err := members.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(d, err)
		if path.Ext(member.Name) == ".psv" {
			text, err := io.ReadAll(members)
			must(d, err)
			visit(i, path.Base(member.Name), string(text))
			i++
		}
	}
}

// unpackedData is publicData with the folders training_setA and training_setB.
func unpackedData(b *testing.B) *desk {
	d := publicData(b)
	for archive, count := range map[string]int{"training_setA": setAStays, "training_setB": setBStays} {
		d.eachStay(archive, scaled(b, count), func(_ int, name, text string) { d.write(archive+"/"+name, text) })
	}
	return d
}

func BenchmarkThePapersStudy(b *testing.B) {
	d := unpackedData(b)
	d.paperStudy("")
	b.Run("folders", d.benchmarkCold)
	d.paperStudy(".tar.gz")
	b.Run("archives", d.benchmarkCold)
}

var allDefaults = settings{"train": "[A]", "systems": "", "resamples": ""}

func BenchmarkAllStays(b *testing.B) {
	d := unpackedData(b)
	sites := sitesOf("{name: A, data: training_setA}", "{name: B, data: training_setB}")
	for _, systems := range [][2]string{{"rules-and-trend", "[news2, sirs, qsofa, mews, trend-logistic]"}, {"default", ""}} {
		for _, resamples := range []string{"0", "1000"} {
			d.study(allDefaults, sites, settings{"systems": systems[1], "resamples": resamples})
			b.Run("systems="+systems[0]+"/resamples="+resamples, d.benchmarkCold)
		}
	}
	b.Run("unchanged", func(b *testing.B) {
		d := d.in(b)
		d.run()
		var c cost
		for b.Loop() {
			d.measure(&c)
		}
		c.report(b, "")
	})
}

// BenchmarkResume is the time from a restart until the study is back where it was stopped.
func BenchmarkResume(b *testing.B) {
	d, hold := heldHospitals(b)
	reachHold := func() *process {
		hold.reached.Store(false)
		run := d.start(runArguments()...)
		run.awaitHold(hold)
		return run
	}
	var resuming, stopping time.Duration
	for b.Loop() {
		reachHold().kill()
		start := time.Now()
		run := reachHold()
		resuming, start = resuming+time.Since(start), time.Now()
		run.signal(os.Interrupt).expect(failed)
		stopping += time.Since(start)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(resuming.Seconds()/float64(b.N), "after-SIGKILL-s")
	b.ReportMetric(stopping.Seconds()/float64(b.N), "Ctrl-C-s")
}

// freezeModel trains the default trees on a folder, and makes the study one of them and the rules.
func (d *desk) freezeModel(training, judged string) {
	d.study(allDefaults, sitesOf("{name: A, data: "+training+"}"), settings{"systems": "[history-trees]", "resamples": "0"})
	d.write("frozen.json", d.measureCold(&cost{}).file("models/history-trees.json"))
	d.study(allDefaults, sitesOf("{name: A, data: "+judged+"}"), settings{"train": "", "systems": "[news2, sirs, qsofa, mews, {model: frozen.json}]"})
}

// BenchmarkDrop adds 2.5% to set A, under ids that sort among the old ones.
func BenchmarkDrop(b *testing.B) {
	d := publicData(b)
	d.eachStay("training_setA", scaled(b, setAStays), func(i int, name, text string) {
		folder := "stays/"
		if i%41 == 0 {
			folder = "drop/"
		}
		d.write(folder+randomID(name)+".psv", text)
	})
	dropped := d.list("drop")
	move := func(from, to string) {
		for _, name := range dropped {
			must(b, os.Rename(d.path(from+"/"+name), d.path(to+"/"+name)))
		}
	}
	compare := func(b *testing.B) {
		d := d.in(b)
		var cold, drop cost
		var parse stage
		for b.Loop() {
			d.measureCold(&cost{})
			move("drop", "stays")
			incremental := d.measure(&drop)
			incremental.equals(d.measureCold(&cold))
			parse = incremental.stages()["parse"]
			move("stays", "drop")
		}
		cold.report(b, "cold-")
		drop.report(b, "")
		drop.reportStages(b)
		b.ReportMetric(float64(parse.Computed), "shards-parsed")
		b.ReportMetric(float64(parse.Reused), "shards-reused")
	}
	b.Run("frozen", func(b *testing.B) {
		d.in(b).freezeModel("stays", "stays")
		compare(b)
	})
	d.study(allDefaults, sitesOf("{name: A, data: stays}"))
	b.Run("retrained", compare)
}

// perturbed lowers each vital and lab by up to 1%, to as many decimals as it had.
func perturbed(text string, random *rand.Rand) string {
	const measurements = 34
	lines := strings.Split(text, "\n")
	for i := 1; i < len(lines); i++ {
		cells := strings.Split(lines[i], "|")
		for c, cell := range cells[:min(measurements, len(cells))] {
			if value, err := strconv.ParseFloat(cell, 64); err == nil && cell != "NaN" {
				_, decimals, _ := strings.Cut(cell, ".")
				cells[c] = strconv.FormatFloat(value*(1-0.01*random.Float64()), 'f', len(decimals), 64)
			}
		}
		lines[i] = strings.Join(cells, "|")
	}
	return strings.Join(lines, "\n")
}

func BenchmarkTenTimesSetA(b *testing.B) {
	d, random := publicData(b), rand.New(rand.NewPCG(10, 0))
	d.eachStay("training_setA", scaled(b, setAStays), func(_ int, name, text string) {
		d.write("tenfold/0/"+name, text)
		for n := 1; n < 10; n++ {
			d.write(fmt.Sprintf("tenfold/%d/%d%s", n, n, name), perturbed(text, random))
		}
	})
	var once, tenfold cost
	for b.Loop() {
		d.study(allDefaults, sitesOf("{name: A, data: tenfold/0}"))
		d.measureCold(&once)
		d.study(allDefaults, sitesOf("{name: A, data: tenfold}"))
		d.measureCold(&tenfold)
	}
	once.report(b, "once-")
	tenfold.report(b, "")
	tenfold.reportStages(b)
	b.ReportMetric(tenfold.seconds/once.seconds, "times-as-long")
}

// BenchmarkAMillionStays needs some 15 GB in the temp folder.
func BenchmarkAMillionStays(b *testing.B) {
	const batch = 1000
	d, count := newDesk(b), scaled(b, 1_000_000)
	d.deliver("training", stays(north, 0, min(count, 5000)))
	for first := 0; first < count; first += batch {
		d.deliver(fmt.Sprint("million/", first), stays(south, first, min(batch, count-first)))
	}
	d.freezeModel("training", "million")
	d.benchmarkCold(b)

	d.startServer()
	var longest, total, largest int
	histories := d.histories(1)
	for _, events := range histories {
		size := 0
		for _, event := range events {
			size += event.Size()
		}
		longest, total, largest = max(longest, len(events)), total+len(events), max(largest, size)
	}
	b.ReportMetric(float64(len(histories)), "workflows")
	b.ReportMetric(float64(total), "events")
	b.ReportMetric(float64(longest), "longest-history-events")
	b.ReportMetric(float64(largest)/1e6, "largest-history-MB")
}

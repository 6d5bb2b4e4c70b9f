package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/workflows"
)

// display shows progress on stderr: bars on a terminal, and now and then a line in a log.
type display struct {
	bars     *mpb.Progress // nil off a terminal
	stages   map[string]*mpb.Bar
	logged   map[string]workflows.Count
	loggedAt time.Time
	awaited  map[string]time.Time // since when; zero once the user was told
}

const (
	logInterval  = 2 * time.Second
	awaitedGrace = 10 * time.Second
)

func newDisplay() *display {
	d := &display{stages: map[string]*mpb.Bar{}, logged: map[string]workflows.Count{}, loggedAt: time.Now(), awaited: map[string]time.Time{}}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		d.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	}
	return d
}

func (d *display) show(progress workflows.Progress) {
	d.noteAwaited(progress.Awaiting)
	for _, stage := range workflows.Stages {
		count := progress.Stages[stage]
		switch {
		case count.Total == 0:
		case d.bars != nil:
			if d.stages[stage] == nil {
				d.stages[stage] = d.bars.AddBar(0,
					mpb.PrependDecorators(decor.Name(stage, decor.WC{W: 9, C: decor.DindentRight})),
					mpb.AppendDecorators(decor.CountersNoUnit("%d/%d")))
			}
			d.stages[stage].SetTotal(int64(count.Total), false)
			d.stages[stage].SetCurrent(int64(count.Done))
		case count.Done < count.Total && count != d.logged[stage] && time.Since(d.loggedAt) > logInterval:
			note("%-9s %d of %d steps", stage, count.Done, count.Total)
			d.logged[stage], d.loggedAt = count, time.Now()
		}
	}
}

func (d *display) noteAwaited(queues map[string]string) {
	for _, site := range slices.Sorted(maps.Keys(queues)) {
		if since, known := d.awaited[site]; !known {
			d.awaited[site] = time.Now()
		} else if !since.IsZero() && time.Since(since) > awaitedGrace {
			d.awaited[site] = time.Time{}
			d.print(fmt.Sprintf("Waiting for site %s, whose worker takes its tasks from %s.", site, queues[site]))
		}
	}
}

func (d *display) print(line string) {
	if d.bars == nil {
		note("%s", line)
	} else {
		_, _ = fmt.Fprintln(d.bars, printable(line)) // a lost notice harms nothing
	}
}

// finish replaces the bars with what each stage did, if the run got that far.
func (d *display) finish(stages map[string]activities.Stage) {
	if d.bars != nil {
		for _, bar := range d.stages {
			bar.Abort(true)
		}
		d.bars.Wait()
	}
	for _, name := range workflows.Stages {
		if stage, ran := stages[name]; ran {
			note("%-9s %6.2f s  %d computed, %d reused", name, stage.Seconds, stage.Computed, stage.Reused)
		}
	}
}

package ingest_test

import (
	"bufio"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/study"
)

func benchmarkRead(b *testing.B, dir string, site study.Reading) (quality ingest.Quality) {
	files, err := ingesttest.Local{}.List(b.Context(), dir)
	must(b, err)
	size := int64(0)
	for _, file := range files {
		size += file.Size
	}
	b.SetBytes(size)
	for b.Loop() {
		quality, err = ingest.Read(b.Context(), ingesttest.Local{}, requestFor(site), func(*icu.Cohort) error { return nil })
		must(b, err)
	}
	return quality
}

// BenchmarkRead gives MB/s of each layout's files, from opening them to hourly columns.
func BenchmarkRead(b *testing.B) {
	cohort := simulate.Cohort(simulate.Hospitals[0], 1, 0, 5000)
	for _, layout := range ingesttest.Layouts {
		b.Run(layout, func(b *testing.B) {
			dir := b.TempDir()
			benchmarkRead(b, dir, ingesttest.Export(b, dir, layout, cohort))
		})
	}
}

// writeInterleavedLog writes a reading a minute for each stay, in order of time. That is the hard
// order, since no stay is complete before the file ends.
func writeInterleavedLog(t testing.TB, dir string, stays, minutes int) study.Reading {
	site := study.Reading{Data: filepath.Join(dir, "readings.csv"), Stays: &study.Table{Data: filepath.Join(dir, "stays.csv")}}
	start := time.Date(2024, 1, 15, 0, 0, 0, 0, time.UTC)
	span := start.Format(time.DateTime) + "," + start.Add(time.Duration(minutes)*time.Minute).Format(time.DateTime)
	must(t, os.WriteFile(site.Stays.Data, []byte("stay,start,end,onset\n"+lines(stays, "%d,"+span+",")), 0o600))
	file, err := os.Create(site.Data)
	must(t, err)
	writer, line := bufio.NewWriter(file), []byte(logHeader)
	for minute := range minutes {
		middle := "," + start.Add(time.Duration(minute)*time.Minute).Format(time.DateTime) + []string{",HR,", ",SBP,", ",MAP,", ",O2Sat,"}[minute%4]
		for stay := range stays {
			line = append(strconv.AppendInt(line, int64(stay), 10), middle...)
			line = append(strconv.AppendInt(line, int64(70+(stay+minute%60/4)%30), 10), '\n')
			_, _ = writer.Write(line) // Flush reports it
			line = line[:0]
		}
	}
	must(t, writer.Flush())
	must(t, file.Close())
	return site
}

// BenchmarkFiftyMillionReadings needs 2 GB of disk. Run it alone: it reports the most memory
// that the process has ever taken from the system.
func BenchmarkFiftyMillionReadings(b *testing.B) {
	for _, stays := range []int{25_000, 500} {
		b.Run(strconv.Itoa(stays)+" stays", func(b *testing.B) {
			dir := b.TempDir()
			quality, readings := benchmarkRead(b, dir, writeInterleavedLog(b, dir, stays, 50_000_000/stays)), 0
			for _, variable := range quality.Public().Variables {
				readings += variable.Readings - variable.Dropped()
			}
			if readings != 50_000_000 {
				b.Fatalf("kept %d readings", readings)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}

func TestAShardTooLargeForOneRoundIsReadInSeveral(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 130 MB")
	}
	got := read(t, requestFor(writeInterleavedLog(t, t.TempDir(), 10, 7200*60)))
	for i, stay := range got.stays {
		for _, pulse := range stay.columns["HR"] {
			if pulse != float64(77+i) || stay.Rows != 7200 {
				t.Fatalf("stay %d has %d rows and a pulse of %v", i, stay.Rows, pulse)
			}
		}
	}
	if len(got.stays) != 10 || len(got.stays[9].columns["HR"]) == 0 {
		t.Errorf("got %d stays", len(got.stays))
	}
}

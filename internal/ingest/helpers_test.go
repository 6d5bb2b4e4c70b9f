package ingest_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/study"
)

// files gives the content of an export's files.
type files map[string]string

// export is some files, and the site's entry in a study.
type export struct {
	files      files
	site       string // YAML; data is the folder unless it says otherwise
	scores     []string
	subgroups  []string
	unlabelled bool
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (e export) request(t testing.TB) ingest.Request {
	t.Helper()
	dir := t.TempDir()
	for name, content := range e.files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	site := study.Reading{Data: "."}
	must(t, yaml.Unmarshal([]byte("{"+e.site+"}"), &site))
	must(t, site.Validate(icu.Builtin))
	for _, location := range site.Locations() {
		*location = filepath.Join(dir, *location)
	}
	return ingest.Request{Site: site, Variables: icu.Builtin, Scores: e.scores, Subgroups: e.subgroups, Unlabelled: e.unlabelled}
}

// stay is a stay with its own values.
type stay struct {
	icu.Stay
	columns map[string][]float64
}

type site struct {
	stays   []stay
	quality ingest.Quality
}

func tryRead(t testing.TB, request ingest.Request) (s site, err error) {
	s.quality, err = ingest.Read(t.Context(), ingesttest.Local{}, request, func(c *icu.Cohort) error {
		s.stays = append(s.stays, staysOf(c)...)
		return nil
	})
	if err != nil {
		return s, err
	}
	slices.SortFunc(s.stays, func(a, b stay) int { return icu.Compare(a.Stay, b.Stay) })
	return s, s.quality.Check(request)
}

func staysOf(c *icu.Cohort) []stay {
	var stays []stay
	for _, one := range c.Stays {
		columns := map[string][]float64{}
		for name, column := range c.Columns {
			columns[name] = icu.Of(&one, column)
		}
		stays = append(stays, stay{one, columns})
	}
	return stays
}

func read(t testing.TB, request ingest.Request) site {
	t.Helper()
	s, err := tryRead(t, request)
	must(t, err)
	return s
}

func (e export) read(t testing.TB) site {
	t.Helper()
	return read(t, e.request(t))
}

// show writes a stay as "7 onset=2 HR=80,_,90", with the named columns.
func (s stay) show(names ...string) string {
	text := s.ID
	if s.Septic {
		text += fmt.Sprint(" onset=", s.Onset)
	}
	if s.Open {
		text += " open"
	}
	for _, name := range names {
		cells := slices.Repeat([]string{"_"}, s.Rows)
		for t, value := range s.columns[name] {
			if !math.IsNaN(value) {
				cells[t] = fmt.Sprint(value)
			}
		}
		text += " " + name + "=" + strings.Join(cells, ",")
	}
	return text
}

func (s site) show(names ...string) string {
	var lines []string
	for _, stay := range s.stays {
		lines = append(lines, stay.show(names...))
	}
	return strings.Join(lines, "; ")
}

// expect compares the stays with want, in the columns that it names.
func (s site) expect(t testing.TB, want string) {
	t.Helper()
	var names []string
	for word := range strings.FieldsSeq(want) {
		if name, _, isColumn := strings.Cut(word, "="); isColumn && name != "onset" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if got := s.show(names...); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func (s site) expectCounts(t testing.TB, variable string, want ingest.Counts) {
	t.Helper()
	var got ingest.Counts
	for _, counts := range s.quality.Public().Variables {
		if counts.Variable == variable {
			got = counts.Counts
		}
	}
	if got != want {
		t.Errorf("%s: got %+v, want %+v", variable, got, want)
	}
}

// expectFault wants a user's mistake, with a message that holds each of the words.
func (e export) expectFault(t testing.TB, words ...string) {
	t.Helper()
	_, err := tryRead(t, e.request(t))
	if !fault.IsInput(err) {
		t.Fatalf("got %v, want an input error with %q", err, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q is not in: %v", word, err)
		}
	}
}

// lines writes n lines from a format with one number, which counts from 0.
func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(fmt.Sprintf(format, i) + "\n")
	}
	return text.String()
}

func realData(t testing.TB, name string) string {
	if os.Getenv("FOREWARN_DATA") == "" {
		t.Skip("FOREWARN_DATA is not set")
	}
	return filepath.Join(os.Getenv("FOREWARN_DATA"), name)
}

func requestFor(site study.Reading) ingest.Request {
	return ingest.Request{Site: site, Variables: icu.Builtin}
}

const (
	logHeader = "stay,time,variable,value\n"
	// oneStay has three rows, from 10:20 to 13:20.
	oneStay = "stay,start,end,onset\n7,2024-01-15 10:20,2024-01-15 13:20,\n"
)

// eventLog is an export of readings of oneStay.
func eventLog(readings, keys string) export {
	return export{files: files{"readings.csv": readings, "stays.csv": oneStay}, site: keys}
}

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/simulate"
)

const (
	// idMark begins every stay's id. It is long enough not to occur by chance in binary files.
	idMark    = "mrnzq"
	siteStays = 300
)

var north, south = simulate.Hospitals[0], simulate.Hospitals[1]

// stays simulates stays first … first+n−1 of a hospital.
func stays(hospital simulate.Hospital, first, n int) *icu.Cohort {
	cohort := simulate.Cohort(hospital, 1, first, n)
	for i := range cohort.Stays {
		cohort.Stays[i].ID = idMark + strings.TrimPrefix(cohort.Stays[i].ID, "p")
	}
	return cohort
}

// included counts the stays that the default exclusions leave: all but those septic on arrival.
func included(cohort *icu.Cohort) (all, septic int) {
	for _, stay := range cohort.Stays {
		if !stay.Septic {
			all++
		} else if stay.Onset > icu.LabelLead {
			all, septic = all+1, septic+1
		}
	}
	return all, septic
}

// deliver writes a .psv file for each stay.
func (d *desk) deliver(folder string, cohort *icu.Cohort) {
	d.Helper()
	must(d, simulate.WriteFolder(d.path(folder), cohort))
}

// twoHospitals is a desk with the folders north and south, and their study.
func twoHospitals(t testing.TB, changes ...settings) *desk {
	d := newDesk(t)
	d.deliver("north", stays(north, 0, siteStays))
	d.deliver("south", stays(south, 0, siteStays))
	d.study(changes...)
	return d
}

// oneWard is a desk with a study of the rules on the folder ward.
func oneWard(t testing.TB, cohort *icu.Cohort, changes ...settings) *desk {
	d := newDesk(t)
	d.deliver("ward", cohort)
	d.study(append([]settings{rulesOnly, {"sites": "[{name: ward, data: ward}]"}}, changes...)...)
	return d
}

// pack writes folder.tar.gz and folder.zip.
func (d *desk) pack(folder string) {
	d.Helper()
	var tarred, zipped bytes.Buffer
	compressor := gzip.NewWriter(&tarred)
	tarWriter, zipWriter, files := tar.NewWriter(compressor), zip.NewWriter(&zipped), os.DirFS(d.path(folder))
	must(d, errors.Join(tarWriter.AddFS(files), tarWriter.Close(), compressor.Close(), zipWriter.AddFS(files), zipWriter.Close()))
	d.write(folder+".tar.gz", tarred.String())
	d.write(folder+".zip", zipped.String())
}

// editCells changes the lines of a .psv file, the header first.
func (d *desk) editCells(name string, change func(lines [][]string)) {
	d.Helper()
	var lines [][]string
	for line := range strings.Lines(d.read(name)) {
		lines = append(lines, strings.Split(strings.TrimSpace(line), "|"))
	}
	change(lines)
	var text strings.Builder
	for _, cells := range lines {
		text.WriteString(strings.Join(cells, "|") + "\n")
	}
	d.write(name, text.String())
}

// setCell counts lines from 1, as messages do.
func (d *desk) setCell(name string, line int, column, value string) {
	d.Helper()
	d.editCells(name, func(lines [][]string) { lines[line-1][slices.Index(lines[0], column)] = value })
}

// calmStay is the file name of a stay without an onset.
func calmStay(cohort *icu.Cohort) string {
	return cohort.Stays[slices.IndexFunc(cohort.Stays, func(stay icu.Stay) bool { return !stay.Septic })].ID + ".psv"
}

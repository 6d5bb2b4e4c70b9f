package e2e

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.temporal.io/api/history/v1"
)

// tellTale is a pulse that one patient alone has: the highest of their hospital.
const tellTale = 271.828183

func (d *desk) plantTellTale(file string) {
	d.setCell(file, 3, "HR", strconv.FormatFloat(tellTale, 'f', -1, 64))
}

// tellTales spells the ids' mark, and the pulse as text and as Parquet and gob store it.
var tellTales = []string{
	idMark, "271.828",
	string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(tellTale))),
	string(binary.BigEndian.AppendUint64(nil, math.Float64bits(tellTale))),
}

func holdsNoPatientData(t testing.TB, where string, files map[string]string) {
	t.Helper()
	if len(files) == 0 {
		t.Errorf("%s is empty", where)
	}
	for name, text := range files {
		for _, sign := range tellTales {
			if at := strings.Index(text, sign); at >= 0 {
				t.Errorf("%s has patient data in %s: %q", where, name, text[max(0, at-60):min(len(text), at+60)])
			}
		}
	}
}

var parcelData = regexp.MustCompile(`"Data":"([^"]+)"`)

// opened gives the bytes of each event, and of each parcel that one worker sent to another, unpacked.
func opened(t testing.TB, histories [][]*history.HistoryEvent) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, events := range histories {
		for _, event := range events {
			data, err := event.Marshal()
			must(t, err)
			for _, parcel := range parcelData.FindAllSubmatch(data, -1) {
				packed, err := base64.StdEncoding.DecodeString(string(parcel[1]))
				must(t, err)
				content, err := zstd.DecodeTo(nil, packed)
				must(t, err)
				data = append(data, content...)
			}
			texts[event.GetEventType().String()+strconv.Itoa(len(texts))] = string(data)
		}
	}
	return texts
}

func anyHas(files map[string]string, part string) bool {
	for _, text := range files {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func TestPatientDataStaysInTheStore(t *testing.T) {
	t.Parallel()
	d, file := twoHospitals(t), "south/"+calmStay(stays(south, 0, siteStays))
	d.plantTellTale(file)
	run := d.start(runArguments()...).expect(done)
	holdsNoPatientData(t, "the terminal", map[string]string{"run": run.String()})
	holdsNoPatientData(t, "the output", d.files("out"))

	d.setCell(file, 4, "HR", "271.828 bpm")
	d.mentions(d.refuse(runArguments()...), idMark, "271.828 bpm")

	database := d.files(serverFolder)
	holdsNoPatientData(t, "Temporal's database", database)
	equal(t, "the database showing the study in the clear", anyHas(database, "trend-logistic"), true)
	equal(t, "the store showing ids in the clear", anyHas(d.files(defaultStore), idMark), true)
}

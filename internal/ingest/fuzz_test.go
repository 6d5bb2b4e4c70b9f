package ingest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
)

// memory is a Storage with one folder.
type memory map[string]string

func (m memory) List(context.Context, string) (files []File, _ error) {
	for _, name := range slices.Sorted(maps.Keys(m)) {
		files = append(files, File{Name: name, Size: int64(len(m[name]))})
	}
	return files, nil
}

func (m memory) Open(_ context.Context, _ string, file File) (Content, error) {
	return struct {
		*strings.Reader
		io.Closer
	}{strings.NewReader(m[file.Name]), io.NopCloser(nil)}, nil
}

func (m memory) ReadAll(_ context.Context, _ string, files []File) (contents [][]byte, _ error) {
	for _, file := range files {
		contents = append(contents, []byte(m[file.Name]))
	}
	return contents, nil
}

// expectSoundOrRefused wants any input to give well-formed stays or a user's error.
func expectSoundOrRefused(t *testing.T, files memory) {
	request := Request{Site: study.Reading{Data: "site", LabelLead: new(6)}, Variables: icu.Builtin, Scores: []string{"Risk"}, Subgroups: []string{"ward"}, ShardSize: 2, Unlabelled: true}
	quality, err := Read(t.Context(), files, request, func(c *icu.Cohort) error {
		rows := c.Rows()
		if packed := slices.Clone(c.Stays); icu.Pack(packed) != rows || slices.ContainsFunc(packed, func(s icu.Stay) bool { return s.Rows < 1 || s.ID == "" }) {
			t.Errorf("unsound stays: %+v", c.Stays)
		}
		for name, column := range c.Columns {
			variable, isVariable := icu.Find(icu.Builtin, name)
			if len(column) != rows || slices.ContainsFunc(column, func(v float64) bool { return isVariable && !math.IsNaN(v) && !variable.Possible(v) || math.IsInf(v, 0) }) {
				t.Errorf("unsound %s: %v", name, column)
			}
		}
		return nil
	})
	if err == nil {
		quality.Print(io.Discard)
		err = quality.Check(request)
	}
	if err != nil && !fault.IsInput(err) {
		t.Error(err)
	}
}

func FuzzExport(f *testing.F) {
	f.Add("stay,time,variable,value,unit\n7,2024-01-15 10:30,Temp,98.6,F\n7,,Age,50,\n8,2024-01-15 10:30,HR,<80,\n", "stay,start,end,onset,ward\n7,2024-01-15 10:20,2024-01-15 13:20,2,a\n8,2024-01-15 10:20,,,\n", "stay,time,Risk\n7,1,0.5\n")
	f.Add("stay;ICULOS;HR;label\n7;1;80,5;0\n7;3;81;1\n8;2;;0\n", "stay,age\n7,50\n", "stay,ICULOS,Risk\n7,3,0.5\n")
	f.Add("subject_id,time,code,numeric_value\n1,0,ICU_ADMISSION,\n1,1,LAB//220045,80\n1,5,ICU_DISCHARGE,\n1,,GENDER//M,\n", "subject_id,onset\n1,3\n", "subject_id,time,score\n1,2,3\n")
	f.Fuzz(func(t *testing.T, data, stays, scores string) {
		expectSoundOrRefused(t, memory{"data.csv": data, "stays.csv": stays, "scores.csv": scores})
		expectSoundOrRefused(t, memory{"data.csv": data})
	})
}

const fuzzHeader = "HR|Temp|note|O2Sat|Resp|ICULOS|SepsisLabel\n"

// agreeWithTheSlowPath reports whether the fast path took the file.
func agreeWithTheSlowPath(t *testing.T, body string) bool {
	a := newAssembly(Request{Variables: icu.Builtin}, manifest{})
	reader := &sheetReader{known: a.catalog.knows(), bind: a.bindStayFile}
	if err := reader.readAny(t.Context(), "first.psv", []byte(fuzzHeader+"1|1|1|1|1|1|0")); err != nil {
		t.Fatal(err)
	}
	if !reader.readPlain(reader.sheet.layout, []byte(body)) {
		return false
	}
	fast := reader.sheet
	reader.sheet = sheet{}
	if err := reader.readAny(t.Context(), "p.psv", []byte(fuzzHeader+body)); err != nil {
		t.Fatalf("only the fast path takes %q: %v", body, err)
	}
	slow := reader.sheet
	if !slices.Equal(fast.values, slow.values) || !reflect.DeepEqual(fast.ends, slow.ends) || fast.labels.on != slow.labels.on || fast.labels.firstOn != slow.labels.firstOn {
		t.Fatalf("%q:\nfast %+v\nslow %+v", body, fast, slow)
	}
	return true
}

func TestTheFastPathReadsWhatTheSlowOneDoes(t *testing.T) {
	random, cells := rand.New(rand.NewPCG(1, 2)), []string{"NaN", "NaN", "NaN", "NaN", "36.1", "97", "-0", "4e1", "36.123456789012345678", "1000"}
	for range 500 {
		var body bytes.Buffer
		for row := range 1 + random.IntN(8) {
			for range 5 {
				body.WriteString(cells[random.IntN(len(cells))] + "|")
			}
			body.Write([]byte{'1' + byte(row), '|', '0' + byte(row/4), '\n'})
		}
		if !agreeWithTheSlowPath(t, body.String()) {
			t.Fatalf("the fast path gave up on %q", &body)
		}
	}
}

func FuzzStayFile(f *testing.F) {
	f.Add("80|NaN|x|NaN|NaN|1|0\r\nNaN|NaN|NaN|97|1e1|2|1\n")
	f.Add("80|NaN|x\x00|97|18|1|0")
	f.Fuzz(func(t *testing.T, body string) {
		agreeWithTheSlowPath(t, body)
		expectSoundOrRefused(t, memory{"p1.psv": fuzzHeader + body, "p2.psv": body})
	})
}

// The naive twin of settling: gather each cell's readings, drop repeats, sort, take the middle.
func TestSettlingGivesEachCellsMedian(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	a := newAssembly(Request{Variables: icu.Builtin}, manifest{})
	a.capacity = 200
	cells := map[[2]int]map[[2]int]bool{}
	for range 2000 {
		cell, reading := [2]int{random.IntN(3), random.IntN(a.capacity)}, [2]int{random.IntN(3), random.IntN(6)}
		a.hold(cell[1], int64(reading[0]), value{column: uint16(cell[0]), number: float64(reading[1])})
		if cells[cell] == nil {
			cells[cell] = map[[2]int]bool{}
		}
		cells[cell][reading] = true
	}
	a.settle()
	for cell, readings := range cells {
		var numbers []int
		for reading := range readings {
			numbers = append(numbers, reading[1])
		}
		slices.Sort(numbers)
		if got, n := a.columns[cell[0]][cell[1]], len(numbers); got != float64(numbers[(n-1)/2]+numbers[n/2])/2 {
			t.Fatalf("%v gave %v", numbers, got)
		}
	}
}

package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/forewarn/forewarn/internal/fault"
)

// rowsOf reads a table in blocks of the given size.
func rowsOf(t *testing.T, name string, data []byte, block int) (rows [][]string, err error) {
	table, err := Open(name, bytes.NewReader(data), int64(len(data)), Options{Known: func(name string) bool { return name == "a" || name == "b" }})
	if err != nil {
		return nil, err
	}
	if s, isText := table.source.(*text); isText {
		// Opening has read ahead. Hand that back, so that rows straddle the small blocks.
		s.reader, s.pending, s.block, s.ended = io.MultiReader(bytes.NewReader(s.pending), s.reader), nil, block, false
	}
	columns := make([]int, len(table.Header))
	for i := range columns {
		columns[i] = i
	}
	err = Scan(t.Context(), table, columns, func(b *Batch, batch *[][]string) error {
		*batch = nil
		for row := range b.Rows {
			var cells []string
			for column := range columns {
				cells = append(cells, string(b.Raw(row, column)))
			}
			*batch = append(*batch, cells)
		}
		return nil
	}, func(_ *Batch, batch *[][]string) error {
		rows = append(rows, *batch...)
		return nil
	})
	return rows, err
}

// agreeWithEncodingCSV holds the cutting into blocks and cells to one plain pass of the library.
func agreeWithEncodingCSV(t *testing.T, body string, block int) (accepted bool) {
	got, err := rowsOf(t, "t.csv", []byte("a,b\n"+body), block)
	if err != nil {
		if !fault.IsInput(err) {
			t.Fatal(err)
		}
		return false
	}
	records, _ := newCSV([]byte(body), ',').ReadAll()
	var want [][]string
	for _, record := range records {
		line := strings.Join(record, ",")
		if strings.TrimFunc(line, func(r rune) bool { return r <= ' ' || r == ',' }) != "" && strings.TrimPrefix(line, "\ufeff") != "a,b" {
			want = append(want, record[:2])
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%q in blocks of %d:\ngot  %q\nwant %q", body, block, got, want)
	}
	return true
}

func TestBlocksAreCutAsEncodingCSVWould(t *testing.T) {
	random, cells := rand.New(rand.NewPCG(1, 2)), []string{"", "1", "x y", `5'10"`, `"q"`, `"a,b"`, "\"two\nlines\"", `"say ""hi"""`, `""`, `"lazy"x"`}
	for range 300 {
		var body strings.Builder
		for range random.IntN(30) {
			body.WriteString(cells[random.IntN(len(cells))] + "," + cells[random.IntN(len(cells))] + []string{"\n", "\r\n", "\n\n"}[random.IntN(3)])
		}
		if !agreeWithEncodingCSV(t, body.String(), 1+random.IntN(60)) {
			t.Fatalf("%q was refused", &body)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("1,2\r\n\"x\n\"\"y\",5'10\"\n,\n", uint8(7))
	f.Add("title\nc;d\n1,5;2\n", uint8(200))
	f.Fuzz(func(t *testing.T, body string, block uint8) {
		if _, err := rowsOf(t, "t.csv", []byte(body), 1+int(block)); err != nil && !fault.IsInput(err) {
			t.Fatal(err)
		}
		// With another delimiter, a later line may rightly be taken for the header.
		if !strings.ContainsAny(body, ";\t|") {
			agreeWithEncodingCSV(t, body+"\n", 1+int(block))
		}
	})
}

func TestTheFirstMistakeIsTheOneReported(t *testing.T) {
	_, err := rowsOf(t, "t.csv", []byte("a,b\n\"x\ny\",1\n"+strings.Repeat("1,2\n", 500)+strings.Repeat("3\n", 500)), 16)
	if err == nil || !strings.Contains(err.Error(), "line 504, column b") {
		t.Errorf("got %v", err)
	}
}

func TestAFailingStorageIsNotTheFilesFault(t *testing.T) {
	failure := errors.New("connection reset")
	for _, name := range []string{"t.csv", "t.csv.gz"} {
		content := struct {
			io.Reader
			io.ReaderAt
		}{Reader: iotest.ErrReader(failure)}
		if _, err := Open(name, content, 100, Options{}); !errors.Is(err, failure) || fault.IsInput(err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestParquetTypes(t *testing.T) {
	type row struct {
		ID      int64            `parquet:"id"`
		Flag    bool             `parquet:"flag"`
		Narrow  *float32         `parquet:"narrow"`
		Decimal int64            `parquet:"decimal,decimal(2:10)"`
		Wide    [2]byte          `parquet:"wide,decimal(1:4)"`
		Nanos   time.Time        `parquet:"nanos"`
		Spark   deprecated.Int96 `parquet:"spark"`
		Text    *string          `parquet:"text,dict"`
	}
	when := time.Date(1970, 1, 2, 0, 0, 1, 0, time.UTC)
	full := row{1<<62 + 1, true, new(float32(36.1)), 3610, [2]byte{0xff, 0xf1}, when, deprecated.Int96{1e9, 0, 2440589}, new("x")}
	sparse := full
	sparse.Narrow, sparse.Text = nil, nil
	var file bytes.Buffer
	if err := parquet.Write(&file, slices.Repeat([]row{full, sparse}, 10_000), parquet.MaxRowsPerRowGroup(9001), parquet.PageBufferSize(1000)); err != nil {
		t.Fatal(err)
	}
	rows, err := rowsOf(t, "t.parquet", file.Bytes(), 0)
	if err != nil || len(rows) != 20_000 {
		t.Fatalf("got %d rows, %v", len(rows), err)
	}
	for i, cells := range rows {
		const format = "4611686018427387905|1|%s|36.1|-1.5|1970-01-02 00:00:01|1970-01-02 00:00:01|%s"
		if want := [2]string{fmt.Sprintf(format, "36.1", "x"), fmt.Sprintf(format, "", "")}[i%2]; strings.Join(cells, "|") != want {
			t.Fatalf("row %d: got %q", i, cells)
		}
	}
}

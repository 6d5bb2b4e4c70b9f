package ingest_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Schemas of one column called time, as pyarrow serialises them.
const (
	arrowSeconds = "/////3gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQ" +
		"ABAAAAAAAAESEAAAABwAAAAEAAAAAAAAAAQAAAB0aW1lAAAGAAgABgAGAAAAAAAAAAAAAAA="
	arrowMillis = "/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQ" +
		"ABAAAAAAAAESEAAAABwAAAAEAAAAAAAAAAQAAAB0aW1lAAAAAAQABAAEAAAA"
	arrowChicago = "/////5AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQ" +
		"ABAAAAAAAAEKEAAAACAAAAAEAAAAAAAAAAQAAAB0aW1lAAAAAAgADAAGAAgACAAAAAAAAgAEAAAADwAAAEFtZXJpY2EvQ2hpY2FnbwA="
	arrowUTC = "/////4gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQ" +
		"ABAAAAAAAAEKEAAAACAAAAAEAAAAAAAAAAQAAAB0aW1lAAAAAAgADAAGAAgACAAAAAAAAgAEAAAAAwAAAFVUQwAAAAAA"
)

func arrow(schema string) parquet.WriterOption {
	return parquet.KeyValueMetadata("ARROW:schema", schema)
}

func parquetOf[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) string {
	var file bytes.Buffer
	must(t, parquet.Write(&file, rows, options...))
	return file.String()
}

func TestUnsignedIDsKeepTheirValue(t *testing.T) {
	type row struct {
		Stay    uint32 `parquet:"stay"`
		Patient uint64 `parquet:"patient"`
		Hour    uint64 `parquet:"hour"`
		HR      uint8  `parquet:"HR"`
	}
	got := export{files: files{
		"t.parquet": parquetOf(t, []row{{3_000_000_000, 1 << 63, 0, 200}, {3_000_000_000, 1 << 63, 1, 90}}), "stays.csv": "stay,onset\n3000000000,1\n",
	}}.read(t)
	if got.expect(t, "3000000000 onset=1 HR=200,90"); got.stays[0].Patient != "9223372036854775808" {
		t.Errorf("got patient %s", got.stays[0].Patient)
	}
}

func TestFloat16IsRefusedWhereItIsRead(t *testing.T) {
	type row struct {
		Stay int32   `parquet:"stay"`
		Hour int32   `parquet:"hour"`
		HR   int32   `parquet:"HR"`
		Temp [2]byte `parquet:"Temp"`
	}
	// The library cannot write the type, so it is put into the footer afterwards.
	plain := []byte(parquetOf(t, []row{{7, 0, 80, [2]byte{0xc3, 0x50}}}))
	file, err := parquet.OpenFile(bytes.NewReader(plain), int64(len(plain)))
	must(t, err)
	file.Metadata().Schema[4].LogicalType.Value = &format.Float16Type{}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
	must(t, err)
	half := binary.LittleEndian.AppendUint32(append(plain, footer...), uint32(len(footer)))
	e := export{files: files{"t.parquet": string(half) + "PAR1"}, unlabelled: true}
	e.expectFault(t, "column Temp", "Float16")
	e.site = "variables: {Temp: {ignore: true}}"
	e.read(t).expect(t, "7 HR=80")
}

func TestADurationHasItsOwnUnit(t *testing.T) {
	type row struct {
		Stay int32   `parquet:"stay"`
		Time int64   `parquet:"time"`
		Risk float64 `parquet:"Risk"`
	}
	type clockRow struct {
		Stay int32   `parquet:"stay"`
		Time int64   `parquet:"time,time(microsecond)"`
		Risk float64 `parquet:"Risk"`
	}
	const want = "7 score:Risk=1,_,2"
	for _, scores := range []string{
		parquetOf(t, []row{{7, 0, 1}, {7, 7200, 2}}, arrow(arrowSeconds)),
		parquetOf(t, []row{{7, 0, 1}, {7, 7200e3, 2}}, arrow(arrowMillis)),
		parquetOf(t, []clockRow{{7, 0, 1}, {7, 7200e6, 2}}, parquet.KeyValueMetadata("pandas", `{"columns": [{"name": "time", "numpy_type": "timedelta64[ns]"}]}`)),
	} {
		scored(files{"r.csv": logHeader + "7,30,HR,80\n", "stays.csv": oneStay, "scores.parquet": scores}, "time_unit: minutes").read(t).expect(t, want)
		scored(files{"r.parquet": scores, "stays.csv": oneStay}, "").read(t).expect(t, want)
	}
	type onsetRow struct {
		Stay int32 `parquet:"stay"`
		Time int64 `parquet:"time"`
	}
	export{
		files: files{"t.csv": "stay,hour,HR\n7,0,80\n", "o.parquet": parquetOf(t, []onsetRow{{7, 7200}}, arrow(arrowSeconds))},
		site:  "stays: {data: o.parquet, columns: {onset: time}}",
	}.read(t).expect(t, "7 onset=2 HR=80")
	scored(files{"r.parquet": parquetOf(t, []row{{7, 0, 1}}, arrow(arrowSeconds[:60])), "stays.csv": oneStay}, "").expectFault(t, "damaged")
}

func TestFoldersNamedForAValueAreColumns(t *testing.T) {
	type row struct {
		Patient int32   `parquet:"patient"`
		Hour    int32   `parquet:"hour"`
		HR      float64 `parquet:"HR"`
	}
	got := export{unlabelled: true, files: files{
		"month=1/stay_id=7/unit=ICU%2F2/part.parquet":                parquetOf(t, []row{{1, 0, 80}, {1, 1, 81}}),
		"month=1/stay_id=8/unit=__HIVE_DEFAULT_PARTITION__/part.csv": "patient,hour,HR,\r\n1,0,90,\r\n\r\n1,1,91,\r\n",
		"month=2/stay_id=9/hour=13/part.csv":                         "patient,hour,HR\n1,0,\"70\"\n1,1,71\n",
	}}.read(t)
	if got.expect(t, "7 HR=80,81; 8 HR=90,91; 9 HR=70,71"); fmt.Sprintf("%q %q", got.stays[0].Groups[2], got.stays[1].Groups[2]) != `"ICU/2" ""` {
		t.Errorf("got %+v", got.stays)
	}
}

func TestMEDSInANamedZoneIsNoFaceValue(t *testing.T) {
	type row struct {
		Subject int64     `parquet:"subject_id"`
		Time    time.Time `parquet:"time,timestamp(microsecond)"`
		Code    string    `parquet:"code"`
		Value   float32   `parquet:"numeric_value"`
	}
	start := time.Date(2024, 1, 15, 10, 0, 0, 0, time.UTC)
	with := func(metadata parquet.WriterOption, keys string) export {
		rows := []row{{1, start, "ICU_ADMISSION", 0}, {1, start, "HR", 80}, {1, start.Add(time.Hour), "ICU_DISCHARGE", 0}}
		return export{files: files{"m.parquet": parquetOf(t, rows, metadata), "stays.csv": today("subject_id,onset\n1,@10:30\n")}, site: keys}
	}
	with(arrow(arrowUTC), "").read(t).expect(t, "1 onset=0 HR=80")
	with(arrow(arrowChicago), "").expectFault(t, "time_zone")
	with(parquet.KeyValueMetadata("pandas", `{"columns": [{"name": "time", "metadata": {"timezone": "America/Chicago"}}]}`), "").expectFault(t, "time_zone")
	with(arrow(arrowChicago), "time_zone: America/Chicago").read(t).expect(t, "1 onset=6 HR=80")
}

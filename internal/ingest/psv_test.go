package ingest_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"
)

const (
	psvHeader = "HR|Temp|ICULOS|SepsisLabel\n"
	cleanStay = psvHeader + "80|NaN|1|0\nNaN|36.1|2|1\n"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return packed.String()
}

func tarred(t *testing.T, members files) string {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for name, text := range members {
		must(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
		_, err := io.WriteString(writer, text)
		must(t, err)
	}
	must(t, writer.Close())
	return gzipped(packed.String())
}

// The first file of a shard always takes the slow path, so p2 is the one that may take the fast.
func TestStayFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"clean":           cleanStay,
		"CRLF":            strings.ReplaceAll(cleanStay, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(cleanStay, "\n", "\r"),
		"BOM":             "\ufeff" + cleanStay,
		"blank lines":     cleanStay + "\n\n",
		"no last newline": strings.TrimSpace(cleanStay),
		"reordered":       "sepsislabel|ICULOS|temp|HR\n0|1||80\n1.0|2|36.10|NA\n",
		"row twice":       cleanStay + "NaN|36.1|2|1\n",
		"shuffled":        psvHeader + "NaN|36.1|2|1\n80|NaN|1|0\n",
		"spreadsheet":     "Ward 3;;;\n\"HR\";Temp;ICULOS;SepsisLabel\n80;;1;FALSE\n;36,1;2;TRUE\n;;;\n",
	} {
		t.Run(name, func(t *testing.T) {
			e := export{files: files{"p1.psv": cleanStay, "p2.psv": text, ".DS_Store": "\x00", "._p1.psv": "\x00", "index.html": "<html>"}}
			e.read(t).expect(t, "p1 onset=7 HR=80,_ Temp=_,36.1; p2 onset=7 HR=80,_ Temp=_,36.1")
		})
	}
}

func TestBadStayFiles(t *testing.T) {
	for name, c := range map[string][]string{
		"cut off":      {cleanStay + "81|36", "line 4, column ICULOS", "cut off"},
		"empty":        {"", "empty"},
		"header only":  {psvHeader, "no rows"},
		"headerless":   {"80|NaN|1|0\n81|NaN|2|0\n", "line 1", "header is missing"},
		"word":         {cleanStay + "high|NaN|3|1\n", "line 4, column HR", `"high"`},
		"label 2":      {cleanStay + "80|NaN|3|2\n", "line 4, column SepsisLabel", "0 or 1"},
		"label NaN":    {cleanStay + "80|NaN|3|NaN\n", "line 4, column SepsisLabel"},
		"label off":    {cleanStay + "80|NaN|3|0\n80|NaN|4|0\n", "line 4, column SepsisLabel", "turns off"},
		"extra cell":   {cleanStay + "80|NaN|3|1|5\n", "line 4", "5 cells"},
		"no label":     {"HR|Temp\n80|36\n", "no SepsisLabel"},
		"column twice": {"HR|HR|SepsisLabel\n80|81|0\n", "two columns"},
		"many stays":   {"stay|HR|SepsisLabel\n1|80|0\n2|81|0\n", "format: table"},
		"long line":    {psvHeader + strings.Repeat("8", 2<<20) + "|1|1|0\n", "limit"},
		"long stay":    {psvHeader + lines(20000, "80|NaN|%d|0"), "limit"},
	} {
		t.Run(name, func(t *testing.T) {
			members := files{"p1.psv": cleanStay, "p2.psv": c[0]}
			export{files: members}.expectFault(t, append(c[1:], "p2.psv")...)
			export{files: files{"a.tar.gz": tarred(t, members)}, site: "data: a.tar.gz"}.expectFault(t, append(c[1:], "p2.psv")...)
		})
	}
}

func TestBadSites(t *testing.T) {
	twice, whole := files{"a/p1.psv": cleanStay, "b/p1.psv": cleanStay}, tarred(t, files{"p1.psv": cleanStay})
	export{files: twice}.expectFault(t, "twice", "a/p1.psv", "b/p1.psv")
	export{files: files{"a.tgz": tarred(t, twice)}}.expectFault(t, "twice")
	export{files: files{"index.html": ""}}.expectFault(t, "no data")
	export{files: files{"a.tgz": tarred(t, files{"a.csv": "x"})}}.expectFault(t, "no .psv")
	export{files: files{"a.tgz": whole[:len(whole)-6]}}.expectFault(t, "a.tgz", "cut off")
	export{files: files{"a.zip": "not a zip"}}.expectFault(t, "a.zip", "damaged")
	export{files: files{"a.parquet": "PAR1 not Parquet PAR1"}}.expectFault(t, "a.parquet", "damaged")
	export{files: files{"a.tgz": tarred(t, files{"p1.psv": cleanStay, "filler": strings.Repeat("\x00", 70<<20)})}}.expectFault(t, "unpacks to more")
}

func TestMembersNamesAreOnlyIDs(t *testing.T) {
	e := export{files: files{"a.tgz": tarred(t, files{"../../p1.psv": cleanStay, "/p2.psv.gz": gzipped(cleanStay)})}}
	e.read(t).expect(t, "p1 onset=7; p2 onset=7")
}

func TestLimitTakesTheLowestIDs(t *testing.T) {
	members := files{"p10.psv": "not read", "p9.psv": cleanStay, "p8.psv": cleanStay}
	export{files: members, site: "limit: 2"}.read(t).expect(t, "p8 onset=7; p9 onset=7")
	export{files: files{"a.tgz": tarred(t, members)}, site: "limit: 2"}.read(t).expect(t, "p8 onset=7; p9 onset=7")
}

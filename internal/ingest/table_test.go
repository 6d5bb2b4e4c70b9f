package ingest_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/study"
)

const (
	tableHeader = "stay,hour,HR,Temp,sex,SepsisLabel\n"
	cleanTable  = tableHeader + "7,3,80,,1,0\n7,5,,36.1,1,1\n8,0,90,37,0,0\n"
)

func table(text, keys string) export { return export{files: files{"t.csv": text}, site: keys} }

func TestTablesAsPeopleSaveThem(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(cleanTable, ",", "\t"))
	must(t, err)
	for name, e := range map[string]export{
		"clean":          table(cleanTable, ""),
		"decimal commas": table(strings.NewReplacer(",", ";", ".", ",").Replace(cleanTable), ""),
		"BOM and CRLF":   table("\ufeff"+strings.ReplaceAll(cleanTable, "\n", "\r\n"), ""),
		"UTF-16":         table(wide, ""),
		"title":          table("ICU export, January\nby A. Smith,,,,,\n\n"+cleanTable+",,,,,\n", ""),
		"headers":        table(strings.Replace(cleanTable, tableHeader, " Stay ID,HOUR,hr ,Temp (°C),Gender,Sepsis Label\n", 1), ""),
		"quotes":         table("\"stay\",hour,HR,Temp,sex,SepsisLabel,note\n\"7\",3,\"80\",\"\",1,0,\"a,\n\"\"b\"\"\"\n7,5,,\"36,1\",1,1,5'10\"\n8,0,90,37,0,0,\n", ""),
		"words":          table(tableHeader+"007,3,80,NULL,M,False\n007,5,NA,36.1,Male,True\n8.0,0,90,37,f,no\n", ""),
		"any order":      table(tableHeader+"7,5,,36.1,1,1\n8,0,90,37,0,0\n7,3,80,,1,0\n", ""),
		"twice":          table(cleanTable+cleanTable, ""),
		"dates":          table(strings.NewReplacer("7,3", "7,2024-03-31T01:30+01:00", "7,5", "7,2024-03-31T04:30+02:00", "8,0", "8,2024-01-01 00:00Z").Replace(cleanTable), ""),
		"local dates":    table(strings.NewReplacer("7,3", "7,31.03.2024 01:30", "7,5", "7,31.03.2024 04:30", "8,0", "8,01.02.2024 00:00").Replace(cleanTable), "time_zone: Europe/Berlin"),
		"minutes":        table(strings.NewReplacer("7,3", "7,180", "7,5", "7,300").Replace(cleanTable), "time_unit: minutes"),
		"many files":     {files: files{"a.csv.gz": gzipped(tableHeader + "7,3,80,,1,0\n"), "b/c.tsv": "hour\tstay\tSepsisLabel\tsex\tTemp\tHR\n5\t7\t1\t1\t36.1\t\n0\t8\t0\t0\t37\t90\n", "README.txt": "Hello"}},
		"own names": table("enc,h,pulse,tf,g,y\n7,3,80,,1,0\n7,5,,96.98,1,1\n8,0,90,98.6,0,0\n",
			"columns: {stay: enc, time: h, label: y, sex: g}, label_lead: 6, variables: {HR: pulse, Temp: {from: [tf], unit: degF}}"),
	} {
		t.Run(name, func(t *testing.T) {
			e.read(t).expect(t, "7 onset=8 HR=80,_,_ Temp=_,_,36.1 Gender=1,_,1; 8 HR=90 Temp=37 Gender=0")
		})
	}
}

func TestTablesInDoubtStop(t *testing.T) {
	for name, c := range map[string]struct {
		export
		words []string
	}{
		"two rows for an hour": {table(cleanTable+"7,3,81,,1,0\n", ""), []string{"line 5", "line 2", "format: events"}},
		"day or month":         {table(tableHeader+"7,01/02/2024 10:00,80,,1,0\n", ""), []string{"line 2, column hour", "date_order"}},
		"no lead":              {table("stay,hour,HR,label\n7,0,80,0\n", ""), []string{"label_lead"}},
		"no outcome":           {table("stay,hour,HR\n7,0,80\n", ""), []string{"who had the outcome"}},
		"Fahrenheit":           {table(tableHeader+lines(9, "7,%d,80,98.6,1,0"), ""), []string{"Temp", "unit: degF"}},
		"wrongly declared":     {table(tableHeader+lines(9, "7,%d,80,37,1,0"), "variables: {Temp: {unit: degF}}"), []string{"Temp", "impossible"}},
		"SI glucose":           {table("stay,hour,Glucose,SepsisLabel\n"+lines(40, "7,%d,6.1,0"), ""), []string{"Glucose", "unit: mmol/L"}},
		"sex as 1 and 2":       {table(tableHeader+lines(9, "7,%d,80,,1,0")+lines(6, "8,%d,80,,2,0"), ""), []string{"Gender"}},
		"unit in a header":     {table("stay,hour,Temp (Réaumur),SepsisLabel\n7,0,30,0\n", ""), []string{"unknown unit", "Réaumur"}},
		"thousands":            {table("stay,hour,AST,SepsisLabel\n7,0,\"1,234\",0\n", ""), []string{"decimal:"}},
		"word":                 {table(cleanTable+"8,1,hemolyzed,,0,0\n", ""), []string{"line 5, column HR"}},
		"label off":            {table(cleanTable+"7,6,80,,1,0\n", ""), []string{"line 5, column SepsisLabel", "turns off"}},
		"no id":                {table(cleanTable+",6,80,,1,0\n", ""), []string{"line 5, column stay"}},
		"no time":              {table(cleanTable+"8,,80,,1,0\n", ""), []string{"line 5, column hour"}},
		"rounded id":           {table(cleanTable+"1.23457E+11,0,80,,1,0\n", ""), []string{"spreadsheet"}},
		"7 and 007":            {table(cleanTable+"007,9,80,,1,1\n", ""), []string{`"007"`, `"7"`}},
		"dates and numbers":    {table(cleanTable+"9,2024-01-01 00:00,80,,1,0\n", ""), []string{"line 5", "both dates"}},
		"minutes as hours":     {table(tableHeader+"7,0,80,,1,0\n7,60,80,,1,0\n7,120,80,,1,0\n", ""), []string{"time_unit"}},
		"a year apart":         {table(cleanTable+"8,8760,80,,0,0\n", ""), []string{"gap", "stays:"}},
		"open quote":           {table(cleanTable+"8,1,\"80,,0,0\n8,2,80,,0,0\n", ""), []string{"line 5", "quote"}},
		"two patients":         {table("stay,patient,hour,HR,SepsisLabel\n7,a,0,80,0\n7,b,1,80,0\n", ""), []string{"line 3", "patient"}},
		"misspelt column":      {table(cleanTable, "columns: {time: huor}"), []string{`"huor"`, `"hour"`}},
		"misspelt variable":    {table(cleanTable, "variables: {HR: HRR}"), []string{`"HRR"`, "nearest is HR"}},
		"too many columns":     {table("stay,hour,"+strings.ReplaceAll(lines(10001, "c%d"), "\n", ",")+"\n", ""), []string{"limit"}},
		"no such subgroup":     {export{files: files{"t.csv": cleanTable}, subgroups: []string{"race"}}, []string{`"race"`, "subgroups"}},
	} {
		t.Run(name, func(t *testing.T) { c.expectFault(t, c.words...) })
	}
}

func TestALaterDateSettlesTheOrder(t *testing.T) {
	text := tableHeader + lines(20000, "s%d,01/02/2024 10:00,80,,1,0") + "7,31/01/2024 23:00,80,,1,0\n7,01/02/2024 01:00,81,,1,0\n"
	if got := table(text, "").read(t).stays[0].show("HR"); got != "7 HR=80,_,81" {
		t.Error(got)
	}
}

func TestOnsetsBesideATable(t *testing.T) {
	const hours = "stay,time,HR\n7,2024-01-15 10:30,80\n7,2024-01-15 12:30,81\n8,2024-01-15 10:00,90\n"
	with := func(stays string) export { return export{files: files{"t.csv": hours, "stays.csv": stays}} }
	with("stay,onset\n7,2024-01-15 12:29\n").read(t).expect(t, "7 onset=1 HR=80,_,81; 8 HR=90")
	with("stay,onset\n7,2\n8,\n").read(t).expect(t, "7 onset=2 HR=80,_,81; 8 HR=90")
	// The table's own hours stay whole, while its bounds come from the stays table.
	with("stay,start,end,onset\n7,2024-01-15 09:45,2024-01-15 14:00,2024-01-15 12:29\n8,2024-01-15 10:00,,\n").read(t).expect(t, "7 onset=2 HR=_,80,_,81,_; 8 open HR=90")
	with("stay,onset\nA7,2\nA8,3\n").expectFault(t, "stays table joins few or no stays", "columns: {stay")
	with("stay,onset\n7,2\n7,3\n").expectFault(t, "line 3", "twice")
	with("stay,onset\n7,2024-01-15\n8,2024-01-15\n9,2024-01-16\n").expectFault(t, "time of day")
	table("stay,hour,HR,onset\n7,1,80,2\n7,2,81,2\n8,0,90,\n", "").read(t).expect(t, "7 onset=1 HR=80,81; 8 HR=90")

	// A table that lists stays without an onset is meant to list all, so a stay that it lacks is of unknown outcome.
	got := with("stay,onset\n7,\n").read(t)
	if got.expect(t, "7 HR=80,_,81"); len(got.quality.Notes) != 1 {
		t.Errorf("notes: %q", got.quality.Notes)
	}
}

func TestShortNumbersReadAsLongOnesDo(t *testing.T) {
	for _, number := range []string{"7", "-0", ".123456", ".1234565", "1.1234567", "12.3456", "1e-7", "-3.25"} {
		var got [3]uint64
		for i, e := range []export{
			table("stay,hour,BaseExcess,SepsisLabel\n7,0, "+number+",0\n", ""), // the space takes it off the fast path
			table("stay,hour,BaseExcess,SepsisLabel\n7,0,"+number+",0\n", ""),
			{files: files{"a.psv": "BaseExcess|SepsisLabel\n1|0\n", "b.psv": "BaseExcess|SepsisLabel\n" + number + "|0\n"}},
		} {
			stays := e.read(t).stays
			got[i] = math.Float64bits(stays[len(stays)-1].columns["BaseExcess"][0])
		}
		if got[1] != got[0] || got[2] != got[0] {
			t.Errorf("%s was read as %x", number, got)
		}
	}
}

func TestPatientsAndSubgroups(t *testing.T) {
	e := table("stay,patient,hour,HR,unit,payer,SepsisLabel\n7,a,1,80,SICU,public,0\n7,a,0,80,MICU,,0\n", "")
	e.subgroups = []string{"Payer"}
	if got := e.read(t).stays[0]; got.Patient != "a" || strings.Join(got.Groups, "/") != "//MICU/public" {
		t.Errorf("got %+v", got.Stay)
	}
}

func TestALabelWithoutALeadIsOnlyAMistakeWhereItIsNeeded(t *testing.T) {
	request := export{files: files{"t.csv": "stay,hour,HR,label\n7,0,80,1\n"}, unlabelled: true}.request(t)
	read(t, request).expect(t, "7 HR=80")
	request.Audit = true
	if _, err := tryRead(t, request); err == nil {
		t.Error("an audit should ask for label_lead")
	}
}

func TestTheStarterReadsItsExport(t *testing.T) {
	request := export{files: files{"x.csv": "CSN,Recorded At,Flowsheet Item,Result\n1,2024-01-15 10:00,PULSE,80\n1,2024-01-15 11:00,TEMP_F,98.6\n1,2024-01-15 11:00,a: b,1\n"}, unlabelled: true}.request(t)
	if _, err := tryRead(t, request); !errors.Is(err, ingest.ErrUnknownFormat) {
		t.Fatalf("got %v", err)
	}
	text, err := ingest.Starter(t.Context(), ingesttest.Local{}, request.Site.Data)
	must(t, err)
	var starter struct{ Sites []study.Site }
	must(t, yaml.Unmarshal([]byte(text), &starter))
	request.Site = starter.Sites[0].Reading
	must(t, request.Site.Validate(icu.Builtin))
	read(t, request).expect(t, "1 HR=80,_ Temp=_,37")
}

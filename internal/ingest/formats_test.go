package ingest_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/study"
)

func firstShard(t testing.TB, site study.Reading, stays int) (cohort *icu.Cohort) {
	site.Limit = stays
	request := requestFor(site)
	request.ShardSize = stays
	_, err := ingest.Read(t.Context(), ingesttest.Local{}, request, func(c *icu.Cohort) error { cohort = c; return nil })
	must(t, err)
	return cohort
}

// simulated returns stays as their files have them.
func simulated(t testing.TB, n int) *icu.Cohort {
	return firstShard(t, ingesttest.Export(t, t.TempDir(), "psv", simulate.Cohort(simulate.Hospitals[0], 1, 0, n)), n)
}

func TestSimulatedStaysSurviveTheirFiles(t *testing.T) {
	want := simulate.Cohort(simulate.Hospitals[0], 1, 0, 100)
	for i, got := range staysOf(simulated(t, 100)) {
		if want := staysOf(want)[i]; got.Rows != want.Rows || !want.Label(0) && got.show("HR", "Temp", "WBC") != want.show("HR", "Temp", "WBC") {
			t.Fatalf("got %s\nwant %s", got.show("HR"), want.show("HR"))
		}
	}
}

func TestEveryFormatGivesTheSameStays(t *testing.T) {
	t.Run("simulated", func(t *testing.T) { expectSameInEveryFormat(t, simulated(t, 120)) })
	t.Run("real", func(t *testing.T) {
		expectSameInEveryFormat(t, firstShard(t, study.Reading{Data: realData(t, "training_setA.tar.gz")}, 400))
	})
}

func expectSameInEveryFormat(t *testing.T, cohort *icu.Cohort) {
	want := staysOf(cohort)
	if !slices.ContainsFunc(want, func(s stay) bool { return s.Septic }) {
		t.Fatal("no stay is septic")
	}
	for _, layout := range ingesttest.Layouts {
		t.Run(layout, func(t *testing.T) {
			names := cohort.Names()
			if layout == "clif" || layout == "yaib" {
				names = ingesttest.Shared
			}
			request := requestFor(ingesttest.Export(t, t.TempDir(), layout, cohort))
			whole := read(t, request)
			request.ShardSize = 7
			sharded := read(t, request)
			request.Site.Limit = 30
			for n, got := range map[int]site{len(want): sharded, 30: read(t, request)} {
				expectSameStays(t, got.stays, want[:n], names)
			}
			if !reflect.DeepEqual(whole.quality.Public(), sharded.quality.Public()) {
				t.Errorf("the findings depend on the shards:\n%+v\n%+v", whole.quality.Public(), sharded.quality.Public())
			}
			if format := whole.quality.Format; format != layout && (format != "psv" || layout != "zip" && layout != "tar.gz") {
				t.Errorf("taken for %s", format)
			}
		})
	}
}

func expectSameStays(t *testing.T, got, want []stay, names []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d stays, want %d", len(got), len(want))
	}
	for i := range want {
		if ingesttest.Number(got[i].ID) == ingesttest.Number(want[i].ID) {
			got[i].ID = want[i].ID
		}
		for _, name := range names {
			if got[i].show(name) != want[i].show(name) {
				t.Fatalf("got  %s\nwant %s", got[i].show(name), want[i].show(name))
			}
		}
	}
}

func TestRealSamples(t *testing.T) {
	for name, want := range map[string]struct{ stays, rows, septic int }{
		"training_setA.tar.gz": {20336, 790215, 1790}, "training_setB.tar.gz": {10000, 378417, 550}, "yaib_mimic_demo": {115, 7707, 1},
	} {
		got, request := want, requestFor(study.Reading{Data: realData(t, name)})
		got.septic = 0
		quality, err := ingest.Read(t.Context(), ingesttest.Local{}, request, func(c *icu.Cohort) error {
			for _, stay := range c.Stays {
				if stay.Septic {
					got.septic++
				}
				if stay.ID == "298685" && stay.Onset != 18 {
					t.Errorf("YAIB's label is true from hour 12, so the onset is 18, not %d", stay.Onset)
				}
			}
			return nil
		})
		must(t, err)
		must(t, quality.Check(request))
		if got.stays, got.rows = quality.Stays, quality.Hours; got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestMIMICSampleNeedsNoSettings(t *testing.T) {
	request := requestFor(study.Reading{Data: realData(t, "mimic_iv_demo_events.parquet")})
	request.Unlabelled = true
	got, patients := read(t, request), map[string]bool{}
	for _, stay := range got.stays {
		patients[stay.Patient] = true
		if age := stay.columns["Age"][0]; !(age > 17 && age < 100) || !(stay.columns["Gender"][0] <= 1) {
			t.Errorf("no age or sex: %s", stay.show("Age", "Gender"))
		}
		if slices.ContainsFunc(stay.columns["Temp"], func(v float64) bool { return v > 43 }) || slices.ContainsFunc(stay.columns["MAP"], func(v float64) bool { return v > 350 }) {
			t.Errorf("an impossible value was kept: %s", stay.show("Temp", "MAP"))
		}
	}
	if len(got.stays) != 140 || len(patients) != 100 {
		t.Errorf("got %d stays of %d patients", len(got.stays), len(patients))
	}
}

func piecesOf(t *testing.T, request ingest.Request) map[int][]byte {
	source, err := ingest.Survey(t.Context(), ingesttest.Local{}, request)
	must(t, err)
	stored, err := json.Marshal(source)
	must(t, err)
	source = nil
	must(t, json.Unmarshal(stored, &source))
	pieces := map[int][]byte{}
	_, err = ingest.Split(t.Context(), ingesttest.Local{}, source, func(shard int, piece []byte) error {
		pieces[shard] = append(append(pieces[shard], piece...), "end of a piece"...)
		return nil
	})
	must(t, err)
	return pieces
}

func TestOldShardsSurviveADrop(t *testing.T) {
	for _, layout := range []string{"tar.gz", "table", "events"} {
		request := requestFor(ingesttest.Export(t, t.TempDir(), layout, simulated(t, 40)))
		request.ShardSize = 10
		before := piecesOf(t, request)
		ingesttest.Export(t, request.Site.Data[:strings.LastIndexAny(request.Site.Data, `/\`)], layout, simulated(t, 45))
		after := piecesOf(t, request)
		if len(before) != 4 || len(after) != 5 {
			t.Fatalf("%s: %d shards, then %d", layout, len(before), len(after))
		}
		for shard := range before {
			if !bytes.Equal(before[shard], after[shard]) {
				t.Errorf("%s: shard %d changed", layout, shard)
			}
		}
	}
}

func TestANewFileBeginsANewShard(t *testing.T) {
	const header = "stay,hour,HR,SepsisLabel\n"
	request := export{files: files{"1.csv": header + lines(6, "a%d,0,80,0"), "2.csv": header + lines(6, "b%d,0,80,0")}}.request(t)
	if request.ShardSize = 10; len(piecesOf(t, request)) != 2 {
		t.Error("two files of six stays should be two shards")
	}
	if request.ShardSize = 1000; len(piecesOf(t, request)) != 1 {
		t.Error("small files should share a shard")
	}
}

func TestQualityNamesNoPatientAndNoRareCode(t *testing.T) {
	e := export{files: files{
		"readings.csv": logHeader + lines(12, "secret%d,1,HR,80") + lines(11, "secret%d,1,COMMON,1") + lines(10, "secret%d,1,RARE,1") + lines(30, "secret1,%d,RARE,1"),
		"stays.csv":    "stay,start,end,onset\n" + lines(12, "secret%d,0,40,"),
	}}
	quality := e.read(t).quality
	stored, err := json.Marshal(quality)
	must(t, err)
	var back ingest.Quality
	must(t, json.Unmarshal(stored, &back))
	if !reflect.DeepEqual(quality, back) || bytes.Contains(stored, []byte("secret")) {
		t.Errorf("stored as %s", stored)
	}
	if public := quality.Public(); fmt.Sprint(public.Unmapped, public.RareCodes) != "[{COMMON 11}] 1" {
		t.Errorf("got %+v", public)
	}
	var printed strings.Builder
	if quality.Print(&printed); !strings.Contains(printed.String(), "40  RARE\n  11  COMMON") {
		t.Errorf("printed:\n%s", &printed)
	}
}

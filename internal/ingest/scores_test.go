package ingest_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/study"
)

// typedLog is a reading of oneStay in Parquet's own types.
func typedLog(t testing.TB) string {
	type row struct {
		Stay  int32   `parquet:"stay"`
		Time  int64   `parquet:"time,timestamp(millisecond:local)"`
		Code  string  `parquet:"variable"`
		Value float32 `parquet:"value"`
		Tags  []int32 `parquet:"tags,list"`
	}
	var file bytes.Buffer
	must(t, parquet.Write(&file, []row{{7, time.Date(2024, 1, 15, 10, 30, 0, 0, time.UTC).UnixMilli(), "Temp", 36.1, []int32{1, 2}}}))
	return file.String()
}

func scored(members files, keys string) export {
	return export{files: members, site: keys, scores: []string{"Risk"}}
}

func TestAScoreIsItsHoursMaximumAndIsNotRounded(t *testing.T) {
	const want = "7 score:Risk=0.9,_,0.123456789"
	const rows = "7,@10:25,%[1]s0.1\n7,@10:45,%[1]s0.9\n7,@11:05,%[1]s0.2\n7,@12:30,%[1]s0.123456789\n"
	scored(files{"r.csv": today(logHeader + fmt.Sprintf(rows, "risk,")), "stays.csv": oneStay}, "").read(t).expect(t, want)
	scored(files{"r.csv": today("stay,time,Risk\n" + fmt.Sprintf(rows, "")), "stays.csv": oneStay}, "").read(t).expect(t, want)
	for header, keys := range map[string]string{
		"stay,time,Risk": "scores: [v/s.csv]", "stay,time,score": "scores: [{data: v}]", "csn,at,p": "scores: [{data: v/s.csv, columns: {stay: csn, time: at, score: p}}]",
	} {
		members := files{"r.csv": today(logHeader + "7,@10:30,HR,80\n"), "stays.csv": oneStay, "v/s.csv": today(header + "\n" + fmt.Sprintf(rows, ""))}
		scored(members, keys).read(t).expect(t, want)
	}
}

func TestScoresBesideStayFiles(t *testing.T) {
	const stay, want = psvHeader + "80|NaN|4|0\n81|NaN|5|0\n", "p000017 score:Risk=_,0.5"
	with := func(name, text string) export {
		return scored(files{"set/p000017.psv": stay, name: text, "stays.csv": today("stay,start\n17,@10:20\n")}, "data: set, scores: [v], stays: stays.csv")
	}
	with("v/s.csv", "stay,hour,Risk\np000017,1,0.5\n").read(t).expect(t, want)
	with("v/s.csv", "Patient_ID,ICULOS,Risk\n17,5,0.5\n").read(t).expect(t, want)
	with("v/s.csv", today("stay,time,Risk\n17,@11:20,0.5\n")).read(t).expect(t, want)
	with("v/p000017.psv", "PredictedProbability|PredictedLabel\nNaN|0\n0.5|1\n").read(t).expect(t, want)
	with("v/all.tar.gz", tarred(t, files{"p000017.psv": "PredictedProbability|PredictedLabel\n|0\n0.5|1\n"})).read(t).expect(t, want)
	scored(files{"p000017.psv": "HR|Risk|SepsisLabel\n80|NaN|0\n80|0.5|0\n"}, "").read(t).expect(t, want)

	with("v/p000017.psv", "PredictedProbability|PredictedLabel\n0.5|1\n").expectFault(t, "1 predictions for a stay of 2 rows")
	with("v/s.csv", "stay,hour,Risk\nx17,1,0.5\n").expectFault(t, "scores table joins few or no stays", "min_join")
	with("v/s.csv", "stay,hour,Risk\n17,900,0.5\n").expectFault(t, "inside a stay")
	with("v/s.csv", "stay,hour,Risk\n17,1,high\n").expectFault(t, "line 2, column Risk")
	with("v/s.csv", "stay,hour,Rsk\n17,1,0.5\n").expectFault(t, `no score "Risk"`, "nearest is Rsk")
}

func TestAScoreForFewStaysMustBeAllowed(t *testing.T) {
	members := files{"t.csv": tableHeader + lines(5, "%d,0,80,,1,0"), "scores.csv": "stay,hour,Risk\n0,0,1\n"}
	scored(members, "").expectFault(t, "1 of 5 stays", "min_join")
	scored(members, "min_join: 0.2").read(t).expect(t, "0 score:Risk=1; 1 score:Risk=_; 2 score:Risk=_; 3 score:Risk=_; 4 score:Risk=_")
}

func TestScoresJoinEveryFormat(t *testing.T) {
	cohort := simulated(t, 12)
	text := "stay,hour,Risk\n"
	for i, stay := range cohort.Stays {
		text += fmt.Sprintf("%d,1,%d\n", ingesttest.Number(stay.ID), i)
	}
	scores := filepath.Join(t.TempDir(), "vendor.csv")
	must(t, os.WriteFile(scores, []byte(text), 0o600))
	for _, layout := range ingesttest.Layouts {
		request := requestFor(ingesttest.Export(t, t.TempDir(), layout, cohort))
		request.Scores, request.Site.Scores = []string{"Risk"}, []study.Table{{Data: scores}}
		for i, stay := range read(t, request).stays {
			if got := stay.columns[icu.ScoreColumn("Risk")][1]; got != float64(i) {
				t.Errorf("%s: stay %s has %v", layout, stay.ID, got)
			}
		}
	}
}

func TestTheManualShowsTheVendorExampleAsItIs(t *testing.T) {
	page, err := os.ReadFile("../../docs/vendor-score.md")
	must(t, err)
	example, err := os.ReadFile("../../examples/vendor/study.yaml")
	must(t, err)
	if !bytes.Contains(page, []byte("```yaml\n"+string(example)+"```")) {
		t.Error("docs/vendor-score.md and examples/vendor/study.yaml differ")
	}
}

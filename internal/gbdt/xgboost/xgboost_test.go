package xgboost

import (
	"bytes"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/seeded"
)

var update = flag.Bool("update", false, "write testdata/exported.json; then run testdata/reference.py")

var names = []string{"pulse", "lactate", "pressure", "fever", "noise"}

func read(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".json"))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func mustImport(t *testing.T, data []byte) (*gbdt.Forest, []string) {
	t.Helper()
	forest, featureNames, err := Import(data)
	if err != nil {
		t.Fatal(err)
	}
	return forest, featureNames
}

func mustExport(t *testing.T, forest *gbdt.Forest) []byte {
	t.Helper()
	data, err := Export(forest, names)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// outputs are real XGBoost's. SHAP is by row, then feature, with the base last.
type outputs struct {
	Names   []string
	Margins []float64
	SHAP    [][]float64
}

func reference(t *testing.T) (columns [][]float32, cases map[string]outputs) {
	t.Helper()
	var file struct {
		Columns [][]*float32
		Cases   map[string]outputs
	}
	if err := json.Unmarshal(read(t, "reference"), &file); err != nil {
		t.Fatal(err)
	}
	for _, values := range file.Columns {
		column := slices.Repeat([]float32{float32(math.NaN())}, len(values))
		for row, value := range values {
			if value != nil {
				column[row] = *value
			}
		}
		columns = append(columns, column)
	}
	return columns, file.Cases
}

// compare allows for XGBoost's SHAP values being float32 throughout.
func compare(t *testing.T, forest *gbdt.Forest, columns [][]float32, want outputs) {
	t.Helper()
	margins := make([]float64, len(want.Margins))
	forest.Margins(columns, margins)
	contributions, base := forest.SHAP(columns)
	for row, margin := range margins {
		if math.Abs(margin-want.Margins[row]) > 1e-6 {
			t.Errorf("row %d has margin %v, and %v in XGBoost", row, margin, want.Margins[row])
		}
		for c, value := range want.SHAP[row] {
			got := base
			if c < len(columns) {
				got = contributions[c][row]
			}
			if math.Abs(got-value) > 1e-5 {
				t.Errorf("row %d has contribution %d of %v, and %v in XGBoost", row, c, got, value)
			}
		}
	}
}

func TestImportGivesXGBoostsOutputs(t *testing.T) {
	columns, cases := reference(t)
	for _, name := range []string{"booster", "leafwise", "pruned", "dart", "logitraw", "wrapper"} {
		t.Run(name, func(t *testing.T) {
			forest, got := mustImport(t, read(t, name))
			if !reflect.DeepEqual(got, cases[name].Names) {
				t.Errorf("names are %#v, want %#v", got, cases[name].Names)
			}
			compare(t, forest, columns, cases[name])
		})
	}
}

func TestReferenceModelsHoldTheirTraps(t *testing.T) {
	pruned, err := decode(read(t, "pruned"))
	if err != nil || pruned.Booster.Model.Trees[0].Param.Deleted == "0" {
		t.Errorf("the pruned model has no deleted nodes (%v)", err)
	}
	wrapper, _ := mustImport(t, read(t, "wrapper"))
	if saved := bytes.Count(read(t, "wrapper"), []byte("left_children")); len(wrapper.Trees) != saved-4 {
		t.Errorf("%d of the wrapper's %d trees are used, want all but two rounds of two", len(wrapper.Trees), saved)
	}
}

func trained(t *testing.T) *gbdt.Forest {
	t.Helper()
	const rows = 3000
	columns, labels := make([][]float32, len(names)), make([]bool, rows)
	for c, name := range names {
		for row := range uint64(rows) {
			value := float32(int(seeded.Next(seeded.Hash(1, name), row)%41)-20) / 5
			if value > 3-float32(c) {
				value = float32(math.NaN())
			}
			columns[c] = append(columns[c], value)
		}
	}
	for row := range labels {
		labels[row] = (columns[0][row] > 1 || columns[1][row] < 0 && !(columns[2][row] < 9)) != (row%7 == 0)
	}
	data := gbdt.NewDataset(gbdt.NewCuts(columns, 63), rows)
	data.Put(0, columns, 0, rows)
	forest, err := gbdt.Train(t.Context(), gbdt.Task{Data: data, Labels: labels}, gbdt.Params{Trees: 6, MaxLeaves: 12, Rate: 0.3, L2: 1})
	if err != nil {
		t.Fatal(err)
	}
	return forest.Affine(0.9, -2)
}

func TestExportLoadsInXGBoost(t *testing.T) {
	forest := trained(t)
	exported := mustExport(t, forest)
	if *update {
		if err := os.WriteFile("testdata/exported.json", exported, 0o600); err != nil {
			t.Fatal(err)
		}
		return
	}
	if !bytes.Equal(exported, read(t, "exported")) {
		t.Fatal("the export is not the one that XGBoost was given: run go test -update, then testdata/reference.py")
	}
	columns, cases := reference(t)
	compare(t, forest, columns, cases["exported"])
}

func TestExportThenImportKeepsMargins(t *testing.T) {
	columns, _ := reference(t)
	forest := trained(t)
	for _, forest := range []*gbdt.Forest{forest, forest.Affine(1, 20), forest.Affine(1, -30), {Base: -3}} {
		back, got := mustImport(t, mustExport(t, forest))
		before, after := make([]float64, len(columns[0])), make([]float64, len(columns[0]))
		forest.Margins(columns, before)
		back.Margins(columns, after)
		if !slices.Equal(got, names) || !slices.EqualFunc(before, after, func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
			t.Errorf("base %v: got %v and %v, want %v", forest.Base, got, after, before)
		}
	}
	if _, err := Export(forest, names[:1]); err == nil {
		t.Error("exported a forest with too few names")
	}
}

// stump is the smallest model, in the form of old versions.
const stump = `{"learner":{"attributes":{},"feature_names":["a","b"],"objective":{"name":"binary:logistic"},
"learner_model_param":{"base_score":"5E-1","num_class":"0","num_feature":"2"},
"gradient_booster":{"name":"gbtree","model":{"gbtree_model_param":{"num_trees":"1"},"tree_info":[0],"trees":[
{"tree_param":{"num_nodes":"3"},"left_children":[2,-1,-1],"right_children":[1,-1,-1],"split_indices":[1,0,0],
"split_conditions":[2.5,0.25,-1.0],"default_left":[true,false,false],"sum_hessian":[3.0,1.0,2.0]}]}}}}`

func TestImportReadsVariants(t *testing.T) {
	columns := [][]float32{nil, {2, 2.5, float32(math.NaN())}}
	for _, c := range []struct {
		old, new string
		want     []float64
	}{
		{"", "", []float64{-1, 0.25, -1}},
		{`{"learner"`, "\ufeff" + `{"learner"`, []float64{-1, 0.25, -1}},
		{`"5E-1"`, `"[5E-1]"`, []float64{-1, 0.25, -1}},
		{"[true,", "[0,", []float64{-1, 0.25, 0.25}},
		{"[2.5,", "[-Infinity,", []float64{0.25, 0.25, -1}},
		{"[2.5,", "[Infinity,", []float64{-1, -1, -1}},
		{`"sum_hessian"`, `"loss_changes":[NaN,NaN,0.0],"sum_hessian"`, []float64{-1, 0.25, -1}},
	} {
		forest, _ := mustImport(t, []byte(strings.Replace(stump, c.old, c.new, 1)))
		got := make([]float64, 3)
		if forest.Margins(columns, got); !slices.Equal(got, c.want) {
			t.Errorf("with %s margins are %v, want %v", c.new, got, c.want)
		}
	}
	odd := `a\",NaN,Infinity]`
	if _, got := mustImport(t, []byte(strings.Replace(stump, `"a"`, `"`+odd+`"`, 1))); got[0] != `a",NaN,Infinity]` {
		t.Errorf("a name became %q", got[0])
	}
}

func TestImportRefuses(t *testing.T) {
	changed := func(old, replacement string) []byte { return []byte(strings.Replace(stump, old, replacement, 1)) }
	for _, c := range []struct {
		data []byte
		want string
	}{
		{read(t, "categorical"), "categorical splits"},
		{read(t, "linear"), `"gblinear"`},
		{read(t, "multiclass"), `"multi:softprob"`},
		{read(t, "multilabel"), "several outputs"},
		{nil, "not a readable"},
		{[]byte(stump[:200]), "not a readable"},
		{[]byte(`[{"nodeid":0}]`), "save_model"},
		{[]byte("{}"), "no learner"},
		{[]byte("{L\x00\x00"), "UBJSON"},
		{bytes.Repeat([]byte("["), 1<<20), "not a readable"},
		{changed(`"trees":[`, `"trees":[`+strings.Repeat("{},", maxTrees)), "more than 100000 trees"},
		{changed("binary:logistic", "reg:squarederror"), "objective"},
		{changed("[2,-1,-1]", "[0,-1,-1]"), "cycle"},
		{changed("[2,-1,-1]", "[1,-1,-1]"), "reached twice"},
		{changed("[2,-1,-1]", "[3,-1,-1]"), "does not exist"},
		{changed("[2,-1,-1]", "[-1,-1,-1]"), "does not exist"},
		{changed("[2,-1,-1]", "[2,-1]"), "differ in length"},
		{changed(`"3"`, `"2000000000"`), "differ in length"},
		{changed("[1,0,0]", "[2,0,0]"), "feature 2 of 2"},
		{changed("[1,0,0]", "[null,0,0]"), "not a readable"},
		{changed("0.25", "null"), "not a readable"},
		{changed("0.25", "NaN"), "impossible value"},
		{changed("0.25", "Infinity"), "impossible value"},
		{changed("[3.0,", "[-3.0,"), "impossible value or cover"},
		{changed("5E-1", "1"), "base_score"},
		{changed("5E-1", "[0.5,0.5]"), "base_score"},
		{changed(`"num_trees":"1"`, `"num_trees":"2"`), "holds 1 trees"},
		{changed(`"tree_info":[0]`, `"tree_info":[1]`), "output"},
		{changed(`"num_feature":"2"`, `"num_feature":"9999999999"`), "num_feature"},
		{changed(`"a","b"`, `"a","a"`), "1 of them different"},
		{changed(`"attributes":{}`, `"attributes":{"best_iteration":"1"}`), "best_iteration"},
	} {
		if _, _, err := Import(c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %q", c.data, err, c.want)
		}
	}
}

// FuzzImport holds that whatever is accepted can be applied, explained and exported.
func FuzzImport(f *testing.F) {
	f.Add([]byte(stump))
	for _, name := range []string{"logitraw", "categorical", "multilabel"} {
		f.Add(read(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const features = 64
		forest, _, err := Import(data)
		if err != nil || forest.Validate(features) != nil {
			return
		}
		columns := slices.Repeat([][]float32{{0, 3, float32(math.NaN())}}, features)
		margins := make([]float64, 3)
		forest.Margins(columns, margins)
		contributions, base := forest.SHAP(columns)
		if all := slices.Concat(append(contributions, margins, []float64{base})...); slices.ContainsFunc(all, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
			t.Fatalf("not finite: %v", all)
		}
		if _, err := Export(forest, make([]string, features)); err != nil {
			t.Fatal(err)
		}
	})
}

package studyfile

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/study"
)

const oneSite = "sites:\n  - {name: A, data: a}\n"

func TestDefaultsAndPaths(t *testing.T) {
	folder := t.TempDir()
	s, err := Parse(filepath.Join(folder, "mine.yaml"), []byte("\ufeff"+oneSite+
		"  - {data: 's3://bucket/b.tar.gz'}\n  - {name: far, data: theirs, task_queue: q}\ntrain: A\nwindow: 8\nmonitor: {settle: 0}\n"+
		"systems:\n  - news2\n  - {use: rolling-trees, name: full, early_stop: 0}\n  - {column: Risk}\n  - {model: m/old.json}\n"))
	require.NoError(t, err)
	require.Equal(t, "mine", s.Name)
	require.Equal(t, []string{"A", "b", "far"}, s.SiteNames())
	require.Equal(t, []string{filepath.Join(folder, "a"), "s3://bucket/b.tar.gz", "theirs"}, []string{s.Sites[0].Data, s.Sites[1].Data, s.Sites[2].Data})
	require.Equal(t, []string{"news2", "full", "Risk", "old", "always-on", "random", "timetable"}, s.SystemNames())
	require.Equal(t, filepath.Join(folder, "m", "old.json"), s.Systems[3].Model)
	require.Equal(t, []int{8, 8, 7, 0}, []int{s.Window, s.Snooze, s.MinOnset, int(s.Monitor.Settle)})

	// A study reaches its workers as JSON.
	encoded, err := json.Marshal(s)
	require.NoError(t, err)
	var decoded study.Study
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	require.Equal(t, *s, decoded)
}

func TestDataAloneTrainsOnTheFirstPath(t *testing.T) {
	s, err := FromArguments([]string{"x/data.tar.gz", "y/data/", "pooled.csv"})
	require.NoError(t, err)
	require.Equal(t, []string{"data", "data-2", "pooled-2"}, s.SiteNames())
	require.Equal(t, []string{"data"}, s.Train)
	require.Contains(t, s.SystemNames(), "history-trees")
}

func TestMistakesNameTheirLineAndCure(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                "is empty",
		"sites: [":                                        "line 1",
		"name: x":                                         "sites must be",
		oneSite + "validaton: cv":                         `line 3: unknown key "validaton". Did you mean "validation"?`,
		"sites:\n  - name: A\n    limt: 3":                `line 3: unknown key "limt". Did you mean "limit"?`,
		oneSite + "validation: loo":                       "line 3: validation must be",
		oneSite + "min_onset: 1.5":                        `line 3: found "1.5". Write a whole number`,
		oneSite + "target: 80":                            "line 3: target must be a fraction",
		oneSite + "target: .nan":                          "line 3",
		oneSite + "seed: 1\nseed: 2":                      "line 4",
		oneSite + "---\nname: second":                     "second document",
		oneSite + "monitor: {settle: 5}":                  "such as 90s",
		oneSite + "  - {name: a, data: b}":                "line 3: the site name",
		oneSite + "  - {name: B}":                         "line 3: site B has no data",
		oneSite + "train: [a]":                            `line 3: train names "a", which is not a site. Did you mean "A"?`,
		oneSite + "systems:\n - sirs\n - nws2":            `line 5`,
		oneSite + "systems: [sirs, sirs]":                 "two systems",
		oneSite + "systems: [trend-logistic]":             "Add `train: [A]`",
		oneSite + "systems: [{name: news2, column: x}]":   "built-in news2",
		oneSite + "variables: {hr: {}}":                   "already a variable HR",
		oneSite + "gates: [{figure: aurok, at_least: 1}]": `Did you mean "auroc"?`,
		oneSite + "gates: [{figure: auroc}]":              "no limit",
		oneSite + "  - {name: B, data: b, task_queue: q}\ntrain: [A, B]": "out of their hospital",
		oneSite + "train: [A]\nvalidation: leave-one-site-out":           "two or more sites",
	} {
		_, err := Parse("s.yaml", []byte(text))
		require.ErrorContains(t, err, want, text)
		require.ErrorContains(t, err, "s.yaml")
		require.True(t, fault.IsInput(err), text)
	}
}

func TestExamplesLoad(t *testing.T) {
	files, err := filepath.Glob("../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		_, err := Load(file)
		require.NoError(t, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(oneSite + "systems: [news2, {name: r, rule: {items: [{variable: HR, bands: [{above: 1, points: 1}]}]}}]")
	f.Add("sites: &a [*a]")
	f.Add("monitor: &m {<<: *m}")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse("s.yaml", []byte(text)); err != nil {
			require.True(t, fault.IsInput(err), err)
		}
	})
}

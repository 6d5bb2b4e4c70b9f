package output

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

func publishTwoRuns(t *testing.T, location string) (want tree) {
	for _, run := range []string{"one", "two", "two"} {
		must(t, Publish(t.Context(), location, run, tree{"report.html": run}.bytes(), tree{"history.html": "up to " + run}.bytes()))
		must(t, PublishBeside(t.Context(), location, "histories/"+run, tree{"history.html": run}.bytes()))
	}
	for _, run := range []string{"", "..", "a/b"} {
		if Publish(t.Context(), location, run, nil, nil) == nil {
			t.Errorf("a run was named %q", run)
		}
	}
	return tree{
		"runs/one/report.html": "one", "runs/two/report.html": "two", "history.html": "up to two",
		"histories/one/history.html": "one", "histories/two/history.html": "two",
	}
}

func TestPublishToFolder(t *testing.T) {
	dir := t.TempDir()
	want := publishTwoRuns(t, dir)
	if !latestIsLink {
		want[latestName] = "runs/two\n"
	} else if report, err := os.ReadFile(filepath.Join(dir, "latest", "report.html")); string(report) != "two" {
		t.Errorf("latest leads to %q, %v", report, err)
	}
	expect(t, dir, want)
}

func TestPublishToS3(t *testing.T) {
	location := blobtest.Fake(t).Use(t).Bucket(t) + "/out"
	want := publishTwoRuns(t, location).with(tree{"latest": "runs/two\n"})
	store, err := blob.Open(t.Context(), location, blob.Options{})
	must(t, err)
	objects, err := store.List(t.Context(), "")
	must(t, err)
	got := tree{}
	for _, object := range objects {
		data, err := store.Get(t.Context(), object.Key)
		must(t, err)
		got[object.Key] = string(data)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the bucket holds %v, want %v", got, want)
	}
}

func TestPublishSparesForeignFiles(t *testing.T) {
	server := blobtest.Fake(t).Use(t)
	for _, name := range []string{"latest", "history.html"} {
		for _, location := range []string{t.TempDir(), server.Bucket(t)} {
			store, err := blob.Open(t.Context(), location, blob.Options{})
			must(t, err)
			must(t, store.Put(t.Context(), name, []byte("mine")))
			expectRefusal(t, Publish(t.Context(), location, "one", first.bytes(), tree{"history.html": "ours"}.bytes()), name)
			if objects, _ := store.List(t.Context(), ""); len(objects) != 1 || objects[0].Size != int64(len("mine")) {
				t.Errorf("%s holds %v", location, objects)
			}
		}
	}
}

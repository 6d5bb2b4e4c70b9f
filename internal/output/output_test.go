package output

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/fault"
)

// tree gives files' contents by slash path. An empty folder is there too, with a slash at its end.
type tree map[string]string

var (
	first  = tree{"report.html": "1", "run.json": "1", "figures/a.svg": "1", "models/old/m.json": "1"}
	second = tree{"report.html": "2", "run.json": "2", "figures/a.svg": "2", "tables/b.csv": "2"}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (files tree) bytes() map[string][]byte {
	converted := map[string][]byte{}
	for name, content := range files {
		converted[name] = []byte(content)
	}
	return converted
}

func (files tree) with(more tree) tree {
	files = maps.Clone(files)
	maps.Copy(files, more)
	return files
}

func stage(t *testing.T, dir string, files tree) *Folder {
	t.Helper()
	folder, err := stageAll(dir, files.bytes())
	must(t, err)
	return folder
}

func plant(t *testing.T, dir string, files tree) {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func read(t *testing.T, dir string) tree {
	t.Helper()
	files, root := tree{}, os.DirFS(dir)
	must(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, err := fs.ReadFile(root, name)
			files[name] = string(content)
			return err
		}
		if inside, err := fs.ReadDir(root, name); err == nil && len(inside) == 0 && name != "." {
			files[name+"/"] = ""
		}
		return err
	}))
	return files
}

// expect ignores manifests, but no other hidden file.
func expect(t *testing.T, dir string, want tree) {
	t.Helper()
	got := read(t, dir)
	maps.DeleteFunc(got, func(name, _ string) bool {
		return !strings.Contains(name, stagingFolder) && strings.Contains(name, reserved) && strings.HasSuffix(name, ".json")
	})
	if !maps.Equal(got, want) {
		t.Fatalf("the folder holds %v, want %v", got, want)
	}
}

func expectRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an input fault with %q", err, text)
	}
}

// die leaves the disk as a kill would.
func (f *Folder) die(t *testing.T) {
	must(t, errors.Join(f.staging.lock.Unlock(), f.staging.root.Close()))
}

func TestOnlyOurFilesAreReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	theirs := tree{"notes.txt": "mine", "figures/mine.svg": "mine"}
	plant(t, ".", theirs)
	must(t, Check("."))
	must(t, stage(t, ".", first).Commit())
	expect(t, ".", first.with(theirs))
	must(t, Check("."))
	must(t, stage(t, ".", second).Commit())
	expect(t, ".", second.with(theirs))
}

func TestBytesDoNotDependOnTheFolderOrItsPast(t *testing.T) {
	used, fresh := t.TempDir(), filepath.Join(t.TempDir(), "a", "b")
	must(t, stage(t, used, first).Commit())
	must(t, stage(t, used, second).Commit())
	must(t, stage(t, fresh, second.with(tree{"run.json": "later"})).Commit())
	if a, b := read(t, used).with(tree{"run.json": "later"}), read(t, fresh); !maps.Equal(a, b) {
		t.Errorf("%v differs from %v", a, b)
	}
}

func TestForeignFileInTheWay(t *testing.T) {
	for _, name := range []string{"report.html", "run.json", "figures", "figures/a.svg/inside"} {
		dir, theirs := t.TempDir(), tree{name: "mine"}
		plant(t, dir, theirs)
		expectRefusal(t, Check(dir, "report.html", "run.json", "figures/a.svg"), "did not write")
		expectRefusal(t, stage(t, dir, first).Commit(), "did not write")
		expect(t, dir, theirs)
	}
}

func TestEditedFilesAreKept(t *testing.T) {
	dir := t.TempDir()
	must(t, stage(t, dir, first).Commit())
	plant(t, dir, tree{"figures/a.svg": "retouched", "models/old/m.json": "tuned"})
	folder := stage(t, dir, second)
	must(t, folder.Commit())
	expect(t, dir, second.with(tree{"figures/a.edited-1.svg": "retouched", "models/old/m.json": "tuned"}))
	if len(folder.SetAside) != 1 || folder.SetAside[0] != "figures/a.edited-1.svg" {
		t.Errorf("set aside: %q", folder.SetAside)
	}
}

func TestScoresDoNotReplaceAReport(t *testing.T) {
	dir := t.TempDir()
	must(t, stage(t, dir, first).Commit())
	must(t, stage(t, dir, tree{"p1.psv": "1"}).Commit())
	folder := stage(t, dir, nil)
	must(t, errors.Join(folder.WritePrivate("p2.psv", []byte("2")), folder.Commit()))
	expect(t, dir, first.with(tree{"p2.psv": "2"}))
	if info, _ := os.Stat(filepath.Join(dir, "p2.psv")); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("private data has mode %s", info.Mode())
	}
}

func TestNothingIsLeftWithoutACommit(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	must(t, Check(dir))
	stage(t, dir, first).Abort()
	expect(t, parent, tree{})

	must(t, stage(t, dir, first).Commit())
	stage(t, dir, second).die(t)
	must(t, Check(dir))
	expect(t, dir, first)
}

func TestKillAfterAnyStepNeverMixesOutputs(t *testing.T) {
	killed := errors.New("killed")
	for steps, finished := 1, false; !finished; steps++ {
		dir := t.TempDir()
		must(t, stage(t, dir, first).Commit())
		folder, left := stage(t, dir, second), steps
		folder.staging.step = func() error {
			if left--; left == 0 {
				return killed
			}
			return nil
		}
		must(t, folder.seal())
		_, err := folder.staging.moveIn()
		finished = err == nil
		folder.die(t)

		shown, versions := read(t, dir), map[string]int{}
		for name := range first.with(second) {
			versions[shown[name]]++
		}
		if versions["1"] > 0 && versions["2"] > 0 || shown["report.html"] != "" && versions[shown["report.html"]] != 4 {
			t.Fatalf("after %d steps: %v", steps, shown)
		}
		must(t, Check(dir))
		expect(t, dir, second)
	}
}

func TestNamesStayInside(t *testing.T) {
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	for _, name := range []string{"", ".", "../up", "a/../../up", "/root", `..\up`, string(reportKind), "twice"} {
		folder := stage(t, dir, tree{"twice": "1"})
		if folder.Write(name, nil) == nil || folder.Commit() == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	expect(t, parent, tree{})

	plant(t, parent, tree{"up": "mine", "out/" + string(reportKind): `{"format": 1, "files": {"../up": ""}}`})
	expectRefusal(t, stage(t, dir, first).Commit(), "damaged")
	plant(t, dir, tree{string(reportKind): `{"format": 2}`})
	expectRefusal(t, Check(dir), "newer")
	expectRefusal(t, Check(filepath.Join(parent, "up", "out")), "folder is needed")
}

func TestOneWriterAtATime(t *testing.T) {
	dir := t.TempDir()
	folder := stage(t, dir, first)
	if _, err := openStaging(dir, 0); !errors.Is(err, errBusy) {
		t.Errorf("a second writer got %v", err)
	}
	must(t, Check(dir))
	must(t, folder.Commit())
	expect(t, dir, first)
}

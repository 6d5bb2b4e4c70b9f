package e2e

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

// A desk is one user's working folder and environment.
type desk struct {
	testing.TB
	dir     string
	env     []string
	program string
}

const defaultStore = ".forewarn/store"

// newDesk inherits no settings from the machine, and its S3 endpoint is a local one that refuses all.
func newDesk(t testing.TB) *desk {
	dependOnBinary()
	closed := blobtest.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		blobtest.Refuse(w, http.StatusForbidden, "AccessDenied")
	}))
	env := append(closed.Env(), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "TMPDIR="+t.TempDir(), "TEMPORAL_VERSION_CHECK_DISABLED=1")
	return &desk{TB: t, dir: t.TempDir(), env: env, program: program}
}

// with is the same folder with more variables in the environment.
func (d *desk) with(env ...string) *desk {
	other := *d
	other.env = slices.Concat(d.env, env)
	return &other
}

func (d *desk) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(d.dir, name)
}

func (d *desk) write(name, text string) {
	d.Helper()
	must(d, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	must(d, os.WriteFile(d.path(name), []byte(text), 0o600))
}

func (d *desk) read(name string) string {
	d.Helper()
	data, err := os.ReadFile(d.path(name))
	must(d, err)
	return string(data)
}

func (d *desk) edit(name string, change func(text string) string) {
	d.Helper()
	d.write(name, change(d.read(name)))
}

func (d *desk) remove(name string) {
	d.Helper()
	must(d, os.RemoveAll(d.path(name)))
}

func (d *desk) exists(name string) bool {
	_, err := os.Lstat(d.path(name))
	return err == nil
}

// list names the files below a folder, in order. The folder may be missing, or changing.
func (d *desk) list(folder string) (names []string) {
	d.Helper()
	must(d, fs.WalkDir(os.DirFS(d.path(folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// files is the content of each file below a folder.
func (d *desk) files(folder string) map[string]string {
	d.Helper()
	files := map[string]string{}
	for _, name := range d.list(folder) {
		files[name] = d.read(filepath.Join(folder, name))
	}
	return files
}

// backdate makes every file below a folder look older.
func (d *desk) backdate(folder string, age time.Duration) {
	d.Helper()
	then := time.Now().Add(-age)
	for _, name := range d.list(folder) {
		must(d, os.Chtimes(d.path(filepath.Join(folder, name)), then, then))
	}
}

// settings are a study's keys, each with its value in YAML. An empty value leaves the key out.
type settings map[string]string

const fewTrees = "{use: history-trees, trees: 6, forests: 2, min_leaf_rows: 20}"

// study writes study.yaml: the small study of the two hospitals, with some changes.
func (d *desk) study(changes ...settings) {
	d.Helper()
	keys := settings{
		"sites":     "[{name: north, data: north}, {name: south, data: south}]",
		"train":     "[north]",
		"systems":   "[news2, trend-logistic, " + fewTrees + "]",
		"resamples": "40",
	}
	for _, change := range changes {
		maps.Copy(keys, change)
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if keys[key] != "" {
			text.WriteString(key + ": " + keys[key] + "\n")
		}
	}
	d.write("study.yaml", text.String())
}

// rulesOnly makes a study quick where training is beside the point.
var rulesOnly = settings{"train": "", "systems": "[news2]", "resamples": "0"}

// patience only ends a test that hangs. Nothing here asserts on speed.
const patience = 4 * time.Minute

// await polls until a condition holds.
func (d *desk) await(what string, holds func() bool) {
	d.Helper()
	for start := time.Now(); !holds(); time.Sleep(min(5*time.Millisecond+time.Since(start)/50, time.Second)) {
		if time.Since(start) > patience {
			d.Fatalf("gave up waiting for %s", what)
		}
	}
}

// mentions fails the test unless text has all the parts.
func (d *desk) mentions(text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			d.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

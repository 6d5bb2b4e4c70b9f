package worker

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestPrepareState(t *testing.T) {
	for name, c := range map[string]struct {
		files   map[string]string
		working bool
		refused bool
	}{
		"empty":               {},
		"killed half-way":     {files: map[string]string{".gitignore": ""}},
		"ours, with more":     {files: map[string]string{".gitignore": ignoreAll, "notes.txt": "x"}},
		"someone's files":     {files: map[string]string{"notes.txt": "x"}, refused: true},
		"someone's gitignore": {files: map[string]string{".gitignore": "*.log\n"}, refused: true},
		"the working folder":  {working: true, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check(t, os.Chmod(dir, 0o755))
			for file, content := range c.files {
				check(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600))
			}
			if c.working {
				t.Chdir(dir)
			}
			mode, ignore := os.FileMode(0o700), ignoreAll
			if err := PrepareState(dir); c.refused {
				checkError(t, err, true, "something else")
				mode, ignore = 0o755, c.files[".gitignore"]
			} else {
				check(t, err)
			}
			info, err := os.Stat(dir)
			check(t, err)
			content, _ := os.ReadFile(filepath.Join(dir, ".gitignore"))
			if string(content) != ignore || info.Mode().Perm() != mode && runtime.GOOS != "windows" {
				t.Errorf("mode %s, .gitignore %q", info.Mode(), content)
			}
		})
	}
}

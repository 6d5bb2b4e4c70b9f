package worker

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
)

// ignoreAll keeps patient data out of git, and marks a folder as forewarn's.
const ignoreAll = "# forewarn's state. It holds patient data.\n*\n"

// PrepareState makes a state folder that only its owner can enter and that git ignores.
// It refuses a folder that is in use for something else.
func PrepareState(dir string) error {
	if dir == "" {
		return fault.Inputf("--state is empty. Name a folder, such as .forewarn")
	}
	return blob.ExplainDisk(prepareState(dir))
}

func prepareState(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	// Listing comes first: a process that prepares the folder meanwhile writes the marker before all else.
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	marker := filepath.Join(dir, ".gitignore")
	content, err := os.ReadFile(marker)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if string(content) != ignoreAll {
		if !strings.HasPrefix(ignoreAll, string(content)) || slices.ContainsFunc(entries, isForeign) || isShared(info) {
			return fault.Place{File: dir}.Errorf("this folder is in use for something else, and forewarn would make it private and hide it from git. Give --state a new or empty folder, such as %s", filepath.Join(dir, ".forewarn"))
		}
		if err := os.WriteFile(marker, []byte(ignoreAll), 0o600); err != nil {
			return err
		}
	}
	if info.Mode().Perm() == 0o700 {
		return nil
	}
	return os.Chmod(dir, 0o700)
}

func isForeign(entry fs.DirEntry) bool {
	return !slices.Contains([]string{".gitignore", "lost+found", ".DS_Store", "store", serverFolder}, entry.Name())
}

// isShared reports whether a folder is the working one, or one for everybody such as /tmp.
func isShared(info fs.FileInfo) bool {
	working, err := os.Stat(".")
	return err == nil && os.SameFile(working, info) || info.Mode()&fs.ModeSticky != 0
}

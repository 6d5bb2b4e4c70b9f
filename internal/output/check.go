package output

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
)

var reportFiles = []string{reportFile, timingsFile, "operating_points.csv", "summary.csv", "results.json"}

// Check finds out before the work whether dir could take an output with the given files, by default
// those of a report. It does not make dir.
func Check(dir string, names ...string) error {
	if len(names) == 0 {
		names = reportFiles
	}
	files := manifest{}
	for _, name := range names {
		files[name] = ""
	}
	return blob.ExplainDisk(check(dir, files))
}

func check(dir string, files manifest) error {
	if err := checkLocation(dir); err != nil {
		return err
	}
	if err := checkWritable(dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // only read
	if exists(root, stagingFolder) {
		left, err := openStaging(dir, 0)
		if errors.Is(err, errBusy) {
			return nil // Commit will judge what the other process leaves
		} else if err != nil {
			return err
		}
		left.close()
	}
	return checkWay(root, kindOf(files), files)
}

func checkLocation(dir string) error {
	if dir == "" || blob.IsS3(dir) {
		return fault.Inputf("--out takes a folder on this machine, not %q", dir)
	}
	return nil
}

// checkWritable tries the nearest folder that exists.
func checkWritable(dir string) error {
	probe := filepath.Join(dir, reserved+"probe")
	err := os.WriteFile(probe, []byte{0}, 0o600)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return checkWritable(parent)
	}
	_ = os.Remove(probe) // the next check removes it otherwise
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "writing to", Path: dir, Err: failure.Err}
	}
	return err
}

// checkWay refuses files whose places are taken by something that forewarn did not write.
func checkWay(root *os.Root, of kind, files manifest) error {
	earlier, err := readManifest(root, string(of))
	if err != nil {
		return err
	}
	for _, name := range files.names() {
		if _, listed := earlier[name]; !listed && exists(root, name) && !files.repeats(root, name) {
			return inTheWay(filepath.Join(root.Name(), name))
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if info, err := root.Lstat(folder); err == nil && !info.IsDir() {
				return inTheWay(filepath.Join(root.Name(), folder))
			}
		}
	}
	return nil
}

func inTheWay(file string) error {
	return fault.Place{File: file}.Errorf("forewarn did not write this, so it will not replace it. Move it, or give --out another folder")
}

func exists(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil
}

// Package output writes results where users asked for them, and harms nothing that is there.
//
// New files gather in a hidden folder. Once they are complete, the files of the earlier output go
// and the new ones move in; a manifest says which files are forewarn's. The folder never holds
// files of two outputs, and whoever comes next finishes a move that was killed.
package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/forewarn/forewarn/internal/blob"
)

// Folder is an output that is being written. Write is safe for concurrent use.
type Folder struct {
	// SetAside names, after Commit, the copies that keep a user's edits to files of the earlier output.
	SetAside []string

	staging *staging
	kind    kind
	mutex   sync.Mutex
	files   manifest
	err     error
}

// Stage begins a new output for dir. Call Commit or Abort; deferring Abort is safe.
func Stage(dir string) (*Folder, error) {
	staging, err := openStaging(dir, lockPatience)
	if err != nil {
		return nil, blob.ExplainDisk(err)
	}
	return &Folder{staging: staging, files: manifest{}}, nil
}

// Write adds a file under a slash path. After a failure, Commit fails too.
func (f *Folder) Write(name string, data []byte) error { return f.write(name, data, 0o666) }

// WritePrivate is Write for patients' data, which only the file's owner may read.
func (f *Folder) WritePrivate(name string, data []byte) error { return f.write(name, data, 0o600) }

func (f *Folder) write(name string, data []byte, mode fs.FileMode) error {
	err := checkName(name)
	if err == nil {
		err = blob.ExplainDisk(create(f.staging.root, path.Join(stagedFiles, name), data, mode))
	}
	sum := checksum(name, data)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.files[name] = sum
	if f.err == nil {
		f.err = err
	}
	return err
}

func checkName(name string) error {
	if name == "." || !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.Contains(name, `\`) || strings.HasPrefix(name, reserved) {
		return fmt.Errorf("%q cannot name a file of the output", name)
	}
	return nil
}

// create fails if the file exists, as when two names differ only in a way that the disk ignores.
func create(root *os.Root, name string, data []byte, mode fs.FileMode) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// Commit puts the new files in place of the earlier output. If a file that forewarn did not write
// is in the way, it changes nothing and returns a fault.Input.
func (f *Folder) Commit() error {
	defer f.Abort()
	if f.err != nil {
		return f.err
	}
	err := f.seal()
	if err == nil {
		f.SetAside, err = f.staging.moveIn()
	}
	return blob.ExplainDisk(err)
}

// seal is the point of no return.
func (f *Folder) seal() error {
	if f.kind == "" {
		f.kind = kindOf(f.files)
	}
	if err := checkWay(f.staging.root, f.kind, f.files); err != nil {
		return err
	}
	return f.staging.seal(f.kind, f.files)
}

// Abort drops the new files and leaves the earlier output. After Commit it does nothing.
func (f *Folder) Abort() { f.staging.close() }

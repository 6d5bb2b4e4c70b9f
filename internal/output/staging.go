package output

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	stagingFolder = reserved + "staging"
	stagedFiles   = stagingFolder + "/files"
	stagingLock   = stagingFolder + "/lock"
	stagedDraft   = stagedFiles + "/" + reserved + "draft"

	lockPatience = 10 * time.Second
)

var errBusy = errors.New("another forewarn is writing to this folder. Wait for it, or give --out another")

// staging is the hidden folder inside an output folder, held by one process at a time.
type staging struct {
	root    *os.Root // the output folder; no name or link leads out of it
	lock    *flock.Flock
	madeDir bool
	closed  sync.Once
	step    func() error // lets tests stop a move after any step
}

// openStaging takes the folder, finishes what a killed process had sealed and drops the rest.
func openStaging(dir string, patience time.Duration) (*staging, error) {
	if err := checkLocation(dir); err != nil {
		return nil, err
	}
	_, err := os.Lstat(dir)
	s := &staging{madeDir: errors.Is(err, fs.ErrNotExist), step: func() error { return nil }}
	if s.lock, err = takeLock(dir, patience); err != nil {
		return nil, err
	}
	if s.root, err = os.OpenRoot(dir); err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	if _, err = s.moveIn(); err == nil {
		err = s.root.RemoveAll(stagedFiles)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func takeLock(dir string, patience time.Duration) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, stagingLock))
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o777); err != nil {
			return nil, err
		}
		locked, err := lock.TryLock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if locked {
			// The last holder removes the file, and a lock on a removed file keeps nobody out.
			held, _ := lock.Stat()
			if current, err := os.Stat(lock.Path()); err == nil && os.SameFile(held, current) {
				return lock, nil
			}
			_ = lock.Unlock()
		}
		if !time.Now().Before(deadline) {
			return nil, fmt.Errorf("%s: %w", dir, errBusy)
		}
	}
}

// close ignores errors, since the next process tidies up whatever stays.
func (s *staging) close() {
	s.closed.Do(func() {
		if _, sealed := s.sealed(); !sealed {
			_ = s.root.RemoveAll(stagedFiles)
		}
		if runtime.GOOS == "windows" { // where an open file cannot be removed
			_ = s.lock.Unlock()
		}
		_ = s.root.Remove(stagingLock)
		_ = s.lock.Unlock()
		_ = s.root.Remove(stagingFolder)
		_ = s.root.Close()
		if s.madeDir {
			_ = os.Remove(s.root.Name()) // only if it is empty
		}
	})
}

func (s *staging) seal(of kind, files manifest) error {
	if err := create(s.root, stagedDraft, files.encode(), 0o666); err != nil {
		return err
	}
	return s.root.Rename(stagedDraft, path.Join(stagingFolder, string(of)))
}

func (s *staging) sealed() (kind, bool) {
	for _, of := range []kind{reportKind, historyKind, otherKind} {
		if exists(s.root, path.Join(stagingFolder, string(of))) {
			return of, true
		}
	}
	return "", false
}

// moveIn replaces the earlier output with the sealed one, if there is one. It can be cut off at
// any point and called again.
func (s *staging) moveIn() (setAside []string, err error) {
	of, sealed := s.sealed()
	if !sealed {
		return nil, nil
	}
	stagedManifest := path.Join(stagingFolder, string(of))
	files, err := readManifest(s.root, stagedManifest)
	if err != nil {
		return nil, err
	}
	earlier, err := readManifest(s.root, string(of))
	if err != nil {
		return nil, err
	}
	if !maps.Equal(earlier, files) {
		if err := s.removeEarlier(earlier, files); err != nil {
			return nil, err
		}
	}
	for _, name := range files.names() {
		if !s.waits(name) {
			continue
		}
		if exists(s.root, name) && !earlier.wrote(s.root, name) && !files.repeats(s.root, name) {
			setAside = append(setAside, s.freeName(name))
			if err := s.move(name, setAside[len(setAside)-1]); err != nil {
				return nil, err
			}
		}
		if err := s.move(path.Join(stagedFiles, name), name); err != nil {
			return nil, err
		}
	}
	return setAside, s.move(stagedManifest, string(of))
}

func (s *staging) waits(name string) bool { return exists(s.root, path.Join(stagedFiles, name)) }

func (s *staging) removeEarlier(earlier, files manifest) error {
	for _, name := range slices.Backward(earlier.names()) {
		if _, isNew := files[name]; isNew && !s.waits(name) {
			continue // this is already the new one
		}
		if earlier.wrote(s.root, name) {
			if err := errors.Join(s.root.Remove(name), s.step()); err != nil {
				return err
			}
		}
		for folder := path.Dir(name); folder != "." && s.removeIfEmpty(folder); {
			folder = path.Dir(folder)
		}
	}
	return nil
}

func (s *staging) removeIfEmpty(folder string) bool {
	info, err := s.root.Lstat(folder)
	return err == nil && info.IsDir() && s.root.Remove(folder) == nil
}

func (s *staging) move(from, to string) error {
	if err := s.root.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return errors.Join(s.root.Rename(from, to), s.step())
}

// freeName turns summary.csv into summary.edited-1.csv.
func (s *staging) freeName(name string) string {
	extension := path.Ext(name)
	for n := 1; ; n++ {
		if free := fmt.Sprintf("%s.edited-%d%s", strings.TrimSuffix(name, extension), n, extension); !exists(s.root, free) {
			return free
		}
	}
}

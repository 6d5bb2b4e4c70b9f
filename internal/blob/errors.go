package blob

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"syscall"

	"github.com/forewarn/forewarn/internal/fault"
)

// The errors that callers tell apart, with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrChanged  = errors.New("changed while it was being read")
	ErrDiskFull = errors.New("the disk is full")
)

var errBadKey = errors.New("not a valid key")

// IsPermanent reports whether trying again is useless until someone acts, as with denied access,
// a missing bucket or a full disk.
func IsPermanent(err error) bool {
	return fault.IsInput(err) || errors.Is(err, ErrDiskFull) || errors.Is(err, errBadKey)
}

const windowsDiskFull = syscall.Errno(112)

// ExplainDisk adds what to do to the file errors that a user can mend, and returns others as they are.
func ExplainDisk(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), runtime.GOOS == "windows" && errors.Is(err, windowsDiskFull):
		return fmt.Errorf("%w (%w). Free some space and run the same command again", ErrDiskFull, err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fault.Inputf("%v. Change its permissions or choose another place", err)
	case errors.Is(err, syscall.ENOTDIR):
		return fault.Inputf("%v. A file stands where a folder is needed", err)
	}
	return err
}

func notFound(name string) error { return fmt.Errorf("%s: %w", name, ErrNotFound) }

func changed(name string) error { return fmt.Errorf("%s %w", name, ErrChanged) }

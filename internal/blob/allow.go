package blob

import (
	"path/filepath"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
)

// notAllowed reads the same whether or not the location exists.
func notAllowed(location string) error {
	return fault.Inputf("%s is outside the locations that this worker may read. Its operator can add one with --allow", location)
}

// fence says which local paths may be read. A nil fence lets all through.
type fence struct{ roots []string }

func newFence(allow []string) *fence {
	if len(allow) == 0 {
		return nil
	}
	var f fence
	for _, location := range allow {
		if root, err := filepath.Abs(location); err == nil && checkLocal(location) == nil {
			f.roots = append(f.roots, resolve(root))
		}
	}
	return &f
}

// check judges an absolute path by where its links lead.
func (f *fence) check(path string) error {
	if f == nil {
		return nil
	}
	target := resolve(path)
	for _, root := range f.roots {
		if below, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(below) {
			return nil
		}
	}
	return notAllowed(path)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

func checkS3Allowed(location string, allow []string) error {
	for _, root := range allow {
		if IsS3(root) && strings.HasPrefix(location+"/", strings.TrimSuffix(root, "/")+"/") {
			return nil
		}
	}
	if len(allow) > 0 {
		return notAllowed(location)
	}
	return nil
}

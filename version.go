// Package forewarn identifies the program. The work is done by the packages below it.
package forewarn

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

//go:embed activities internal workflows go.mod
var source embed.FS

// Version is a digest of the source that decides results. Unlike a release number it changes with
// every fix, and unlike a hash of the binary it is the same on every platform.
var Version = sync.OnceValue(func() string {
	digest := xxh3.New()
	err := fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/") {
			return err
		}
		content, err := source.ReadFile(path)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(digest, "%s %x\n", path, xxh3.Hash128(content).Bytes())
		return err
	})
	if err != nil {
		panic(err) // the files are part of the binary
	}
	return fmt.Sprintf("%016x", digest.Sum64())
})

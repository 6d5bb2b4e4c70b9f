package output

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/forewarn/forewarn/internal/fault"
)

const (
	reserved = ".forewarn-" // begins the names of this package's own files

	// reportFile goes first and comes last, so a folder that has it is complete.
	reportFile = "report.html"
	// timingsFile differs from run to run, so its checksum is left out of the manifest.
	timingsFile = "run.json"

	manifestFormat = 1
)

// kind names a manifest. An output replaces only one of its own kind, so that scoring into a
// report's folder does not delete the report and its models.
type kind string

const (
	reportKind  kind = reserved + "report.json"
	historyKind kind = reserved + "history.json"
	otherKind   kind = reserved + "files.json"
)

func kindOf(files manifest) kind {
	if _, ok := files[reportFile]; ok {
		return reportKind
	}
	return otherKind
}

// manifest gives each file's checksum, by slash path. An empty checksum stands for any content.
type manifest map[string]string

type manifestFile struct {
	Format int      `json:"format"`
	Files  manifest `json:"files"`
}

func checksum(name string, data []byte) string {
	if name == timingsFile {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.Hash(data))
}

func (m manifest) encode() []byte {
	data, _ := json.MarshalIndent(manifestFile{manifestFormat, m}, "", " ") // strings cannot fail
	return append(data, '\n')
}

// readManifest gives nil if there is none.
func readManifest(root *os.Root, name string) (manifest, error) {
	data, err := root.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var file manifestFile
	if json.Unmarshal(data, &file) != nil || file.Format != manifestFormat || slices.ContainsFunc(file.Files.names(), func(name string) bool { return checkName(name) != nil }) {
		return nil, fault.Place{File: filepath.Join(root.Name(), name)}.Errorf("this list of forewarn's files is damaged, or a newer forewarn wrote it. Give --out another folder")
	}
	return file.Files, nil
}

// names are in the order of arrival.
func (m manifest) names() []string {
	names := slices.Sorted(maps.Keys(m))
	if at := slices.Index(names, reportFile); at >= 0 {
		names = append(slices.Delete(names, at, at+1), reportFile)
	}
	return names
}

// wrote reports whether the file under name is still as m lists it.
func (m manifest) wrote(root *os.Root, name string) bool {
	sum, listed := m[name]
	if !listed {
		return false
	}
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if sum == "" || info.Size() == 0 { // a power cut can leave a file empty
		return true
	}
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	hasher := xxh3.New()
	_, err = io.CopyN(hasher, file, info.Size())
	return errors.Join(err, file.Close()) == nil && fmt.Sprintf("%016x", hasher.Sum64()) == sum
}

// repeats reports whether the file under name already has the content that m gives it.
func (m manifest) repeats(root *os.Root, name string) bool {
	return m[name] != "" && m.wrote(root, name)
}

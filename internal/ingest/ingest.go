// Package ingest reads a hospital's export, in any of several formats, into hourly stays.
//
// Survey says what an export is. A folder with a file for each stay goes straight to ParseFiles.
// Anything else is cut by Split into pieces, from which ParsePieces builds one shard at a time.
// Read does all of this for a caller that has no store.
package ingest

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
)

// File is one file of a location.
type File struct {
	Name    string // a slash path relative to the location; for a location that is one file, its base name
	Size    int64
	Version string
}

// Content is an open file. It is streamed; only zip and Parquet use ReadAt.
type Content interface {
	io.Reader
	io.ReaderAt
	io.Closer
}

// Storage reads the locations that a site names.
type Storage interface {
	// List is recursive and sorted by name. A missing location is a fault.Input.
	List(ctx context.Context, location string) ([]File, error)
	Open(ctx context.Context, location string, file File) (Content, error)
	// ReadAll reads many small files at once.
	ReadAll(ctx context.Context, location string, files []File) ([][]byte, error)
}

// Request says what to read from a site.
type Request struct {
	Site      study.Reading
	Variables []icu.Variable
	Subgroups []string
	Scores    []string // the outside scores wanted
	ShardSize int
	// Unlabelled makes labels and onsets optional.
	Unlabelled bool
	// Audit, beside Unlabelled, still refuses a label whose lead is unknown, as a study would.
	Audit bool
}

// Source is a surveyed export.
type Source struct {
	Request     Request
	Format      string
	Files       map[string][]File // by location: exactly the files that will be read
	FilePerStay bool
	Parts       []Part
	Offer       *Offer   // nil unless the export names a score of its own
	Ignored     []string // files beside the data that look like data but are not read
}

// ErrUnknownFormat matches the error of a Survey that cannot place an export. See Starter.
var ErrUnknownFormat = errors.New("unknown format")

// Limits on input, all well above real use.
const (
	maxStayHours     = 2 * 366 * 24
	maxGapHours      = 30 * 24 // between two rows of a stay whose bounds are not given
	maxStayFileBytes = 64 << 20
	maxCodes         = 1_000_000
)

// pathOf is the file's name for a message.
func pathOf(location string, file File) string {
	if location == file.Name || strings.HasSuffix(location, "/"+file.Name) || strings.HasSuffix(location, `\`+file.Name) {
		return location
	}
	return strings.TrimSuffix(location, "/") + "/" + file.Name
}

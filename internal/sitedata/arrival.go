package sitedata

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/study"
)

// Unfinished says that a drop may still be arriving.
type Unfinished struct {
	Reason  string
	Wait    time.Duration // when to look again; 0 for the next tick
	Listing string        // a digest of the files as they are now
}

// CheckArrival returns nil if a site's files can be read. A listing that has not changed over an
// earlier answer's Wait has settled whatever its times say, so a wrong clock cannot block it.
// source is nil if the files make no sense yet.
func (s *Storage) CheckArrival(ctx context.Context, site *study.Site, source *ingest.Source, monitor study.Monitor, earlierListing string, now time.Time) (*Unfinished, error) {
	var (
		newest   time.Time
		listings []any
	)
	for _, location := range site.Locations() {
		objects, err := s.objects(ctx, *location)
		if err != nil {
			return nil, err
		}
		if source != nil {
			read := map[string]bool{}
			for _, file := range source.Files[*location] {
				read[file.Name] = true
			}
			objects = slices.DeleteFunc(slices.Clone(objects), func(object blob.Object) bool {
				// Clutter must not outdate a marker. Without one, it may be an upload under a temporary name.
				return !read[object.Key] && monitor.Marker != ""
			})
		}
		listings = append(listings, objects)
		for _, object := range objects {
			if object.Modified.After(newest) {
				newest = object.Modified
			}
		}
	}
	if monitor.Marker != "" {
		return s.checkMarker(ctx, site.Data, monitor.Marker, newest)
	}
	wait, listing := min(monitor.Settle, monitor.Settle-now.Sub(newest)), artifact.Digest(listings...)
	if wait <= 0 || listing == earlierListing {
		return nil, nil
	}
	return &Unfinished{Reason: fmt.Sprintf("files changed in the last %s", monitor.Settle), Wait: wait, Listing: listing}, nil
}

// checkMarker looks for the marker in the data's folder, or beside the data if that is one file.
func (s *Storage) checkMarker(ctx context.Context, data, marker string, newest time.Time) (*Unfinished, error) {
	objects := s.listed[data]
	if name := path.Base(filepath.ToSlash(data)); len(objects) == 1 && objects[0].Key == name {
		var err error
		if objects, err = s.objects(ctx, strings.TrimSuffix(data, name)+marker); fault.IsInput(err) && len(s.inputs.Allow) > 0 {
			return &Unfinished{Reason: "the marker " + marker + " is not there, or not within --allow"}, nil
		} else if err != nil && !fault.IsInput(err) {
			return nil, err
		}
	}
	var found *blob.Object
	for i := range objects {
		if objects[i].Key == marker {
			found = &objects[i]
		}
	}
	switch {
	case found == nil:
		return &Unfinished{Reason: "the marker " + marker + " is not there"}, nil
	case found.Modified.Before(newest):
		return &Unfinished{Reason: "files are newer than the marker " + marker}, nil
	}
	return nil, nil
}

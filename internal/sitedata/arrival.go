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

// Delivery is a site's files at one moment.
type Delivery struct {
	Files string    `json:"files"` // a digest of their names and contents
	Time  time.Time `json:"time"`  // when the marker was written or, without one, the newest file
}

// Earlier is what earlier checks found.
type Earlier struct {
	Finished Delivery // the last one that could be read
	Listing  string   // from the last Unfinished, once its Wait is over
}

// CheckArrival returns no Unfinished if a site's files can be read. A listing that has not changed
// over an earlier answer's Wait has settled whatever its times say, so a wrong clock cannot block it.
// source is nil if the files make no sense yet.
func (s *Storage) CheckArrival(ctx context.Context, site *study.Site, source *ingest.Source, monitor study.Monitor, earlier Earlier, now time.Time) (Delivery, *Unfinished, error) {
	objects, err := s.watched(ctx, site, source, monitor)
	if err != nil {
		return Delivery{}, nil, err
	}
	var found Delivery
	versions := make([][2]string, len(objects))
	for i, object := range objects {
		if versions[i] = [2]string{object.Key, object.Version}; object.Modified.After(found.Time) {
			found.Time = object.Modified
		}
	}
	found.Files = artifact.Digest(versions)
	// A removal leaves no time behind, so only the earlier files show it.
	changed := earlier.Finished.Files != "" && earlier.Finished.Files != found.Files
	if monitor.Marker != "" {
		written, unfinished, err := s.checkMarker(ctx, site.Data, monitor.Marker, found.Time)
		if found.Time = written; unfinished == nil && changed && written.Equal(earlier.Finished.Time) {
			unfinished = &Unfinished{Reason: "files have changed or gone since the marker " + monitor.Marker + " was written"}
		}
		return found, unfinished, err
	}
	wait, listing := min(monitor.Settle, monitor.Settle-now.Sub(found.Time)), artifact.Digest(objects)
	if changed && !found.Time.After(earlier.Finished.Time) {
		wait = monitor.Settle
	}
	if wait <= 0 || listing == earlier.Listing {
		return found, nil, nil
	}
	return found, &Unfinished{Reason: fmt.Sprintf("files changed in the last %s", monitor.Settle), Wait: wait, Listing: listing}, nil
}

// watched lists the files whose changes show an upload.
func (s *Storage) watched(ctx context.Context, site *study.Site, source *ingest.Source, monitor study.Monitor) (all []blob.Object, _ error) {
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
		all = append(all, objects...)
	}
	return all, nil
}

// checkMarker looks for the marker in the data's folder, or beside the data if that is one file.
func (s *Storage) checkMarker(ctx context.Context, data, marker string, newest time.Time) (written time.Time, _ *Unfinished, _ error) {
	objects := s.listed[data]
	if name := path.Base(filepath.ToSlash(data)); len(objects) == 1 && objects[0].Key == name {
		var err error
		if objects, err = s.objects(ctx, strings.TrimSuffix(data, name)+marker); fault.IsInput(err) && len(s.inputs.Allow) > 0 {
			return written, &Unfinished{Reason: "the marker " + marker + " is not there, or not within --allow"}, nil
		} else if err != nil && !fault.IsInput(err) {
			return written, nil, err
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
		return written, &Unfinished{Reason: "the marker " + marker + " is not there"}, nil
	case found.Modified.Before(newest):
		return written, &Unfinished{Reason: "files are newer than the marker " + marker}, nil
	}
	return found.Modified, nil, nil
}

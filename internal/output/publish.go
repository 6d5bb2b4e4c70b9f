package output

import (
	"context"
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

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/parallel"
)

const (
	runsFolder = "runs/"
	latestName = "latest"
)

// Publish adds one run of a schedule to a folder or S3 prefix. It writes files under runs/runName,
// then points latest at them in one step, then writes the top files. Calling it again is harmless.
//
// latest is a symbolic link; in S3 and on Windows it is a file that holds the link's text.
func Publish(ctx context.Context, location, runName string, files, top map[string][]byte) error {
	run := runsFolder + runName
	if err := checkName(run); err != nil || path.Base(run) != runName {
		return fmt.Errorf("%q cannot name a run", runName)
	}
	if blob.IsS3(location) {
		return publishToS3(ctx, location, run, files, top)
	}
	return blob.ExplainDisk(publishToFolder(location, run, files, top))
}

// PublishBeside writes files into a folder of their own beside the runs, which Publish leaves alone.
func PublishBeside(ctx context.Context, location, folder string, files map[string][]byte) error {
	if blob.IsS3(location) {
		store, err := blob.Open(ctx, location, blob.Options{})
		if err != nil {
			return err
		}
		return putAll(ctx, store, folder+"/", files)
	}
	staged, err := stageAll(filepath.Join(location, folder), files)
	if err != nil {
		return err
	}
	return staged.Commit()
}

func publishToFolder(dir, run string, files, top map[string][]byte) error {
	history, err := stageAll(dir, top)
	if err != nil {
		return err
	}
	defer history.Abort()
	history.kind = historyKind
	root := history.staging.root
	if target, err := readLatest(root); !errors.Is(err, fs.ErrNotExist) && !strings.HasPrefix(target, runsFolder) {
		return inTheWay(filepath.Join(dir, latestName))
	}
	if err := checkWay(root, historyKind, history.files); err != nil {
		return err
	}
	folder, err := stageAll(filepath.Join(dir, run), files)
	if err != nil {
		return err
	}
	if err := folder.Commit(); err != nil {
		return err
	}
	if err := writeLatest(root, run); err != nil {
		return err
	}
	return history.Commit()
}

func stageAll(dir string, files map[string][]byte) (*Folder, error) {
	folder, err := Stage(dir)
	if err != nil {
		return nil, err
	}
	for name, data := range files {
		if err := folder.Write(name, data); err != nil {
			folder.Abort()
			return nil, err
		}
	}
	return folder, nil
}

const latestIsLink = runtime.GOOS != "windows"

func readLatest(root *os.Root) (string, error) {
	if latestIsLink {
		return root.Readlink(latestName)
	}
	data, err := root.ReadFile(latestName)
	return string(data), err
}

func writeLatest(root *os.Root, run string) (err error) {
	if !latestIsLink {
		err = create(root, stagedDraft, []byte(run+"\n"), 0o666)
	} else if err = root.MkdirAll(stagedFiles, 0o777); err == nil {
		err = root.Symlink(run, stagedDraft)
	}
	if err != nil {
		return err
	}
	return root.Rename(stagedDraft, latestName)
}

func publishToS3(ctx context.Context, location, run string, files, top map[string][]byte) error {
	store, err := blob.Open(ctx, location, blob.Options{})
	if err != nil {
		return err
	}
	if err := checkPrefix(ctx, store, strings.TrimSuffix(location, "/")+"/", top); err != nil {
		return err
	}
	if err := putAll(ctx, store, run+"/", files); err != nil {
		return err
	}
	if err := store.Put(ctx, latestName, []byte(run+"\n")); err != nil {
		return err
	}
	return putAll(ctx, store, "", top)
}

// checkPrefix relies on the order of writing: top files that came before any latest are not ours.
func checkPrefix(ctx context.Context, store blob.Store, url string, top map[string][]byte) error {
	latest, err := store.Get(ctx, latestName)
	if err == nil && !strings.HasPrefix(string(latest), runsFolder) {
		return inTheWay(url + latestName)
	} else if !errors.Is(err, blob.ErrNotFound) {
		return err
	}
	for name := range top {
		if _, err := store.Stat(ctx, name); err == nil {
			return inTheWay(url + name)
		} else if !errors.Is(err, blob.ErrNotFound) {
			return err
		}
	}
	return nil
}

func putAll(ctx context.Context, store blob.Store, prefix string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	return parallel.Limit(ctx, len(names), 16, func(i int) error { return store.Put(ctx, prefix+names[i], files[names[i]]) })
}

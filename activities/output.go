package activities

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/forewarn/forewarn"
	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/output"
	"github.com/forewarn/forewarn/internal/study"
)

// Output is a finished run, as keys.
type Output struct {
	Bundle      artifact.Key
	Predictions artifact.Key `json:",omitempty"`
	Record      Record
}

// Record becomes run.json: all that differs between runs whose results are the same.
type Record struct {
	Format    int               `json:"format"`
	Build     string            `json:"build"`
	Workflow  string            `json:"workflow"`
	Started   time.Time         `json:"started"`
	Seconds   float64           `json:"seconds"`
	Sites     map[string]string `json:"sites"` // where each one's data is
	Execution study.Execution   `json:"execution"`
	Stages    map[string]Stage  `json:"stages"`
}

// RecordFormat is the version of run.json.
const RecordFormat = 1

// Stage is the work of one stage. Seconds is the wall time during which any of its activities ran.
type Stage struct {
	Seconds  float64 `json:"seconds"`
	Computed int     `json:"computed"`
	Reused   int     `json:"reused"`
}

func (o *Output) runName() string { return o.Record.Started.UTC().Format("20060102T150405.000Z") }

// Folder is where the run lies among those that are kept side by side.
func (o *Output) Folder() string { return "runs/" + o.runName() }

// Summary is the run's ranked table, for the terminal.
func (o *Output) Summary(ctx context.Context, store *artifact.Store) (string, error) {
	made, err := bundles.Get(ctx, store, o.Bundle)
	if err != nil {
		return "", err
	}
	return made.Summary, nil
}

// eachFile reads the run's files one at a time, since predictions may be large.
func (o *Output) eachFile(ctx context.Context, store *artifact.Store, visit, visitPrivate func(name string, data []byte) error) error {
	made, err := bundles.Get(ctx, store, o.Bundle)
	if err != nil {
		return err
	}
	record := o.Record
	record.Build = forewarn.Version()
	if made.Files["run.json"], err = json.MarshalIndent(record, "", "  "); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(made.Files)) {
		if err := visit(name, made.Files[name]); err != nil {
			return err
		}
	}
	if o.Predictions == "" {
		return nil
	}
	list, err := predictionLists.Get(ctx, store, o.Predictions)
	if err != nil {
		return err
	}
	for name, key := range *list {
		data, err := store.Get(ctx, key)
		if err == nil {
			err = visitPrivate(name, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Write replaces the output in a folder. A bucket cannot do that in one step, so there each run
// gets a prefix of its own, to which `latest` then points. It returns the names under which a
// user's edits to the earlier output were set aside.
func (o *Output) Write(ctx context.Context, store *artifact.Store, location string) (setAside []string, _ error) {
	if strings.Contains(location, "://") {
		return nil, o.keep(ctx, store, location, nil)
	}
	folder, err := output.Stage(location)
	if err != nil {
		return nil, err
	}
	if err := o.eachFile(ctx, store, folder.Write, folder.WritePrivate); err != nil {
		folder.Abort()
		return nil, err
	}
	err = folder.Commit()
	return folder.SetAside, err
}

// keep writes the run beside earlier ones, and then the files that cover them all.
func (o *Output) keep(ctx context.Context, store *artifact.Store, location string, covering map[string][]byte) error {
	files := map[string][]byte{}
	collect := func(name string, data []byte) error {
		files[name] = data
		return nil
	}
	if err := o.eachFile(ctx, store, collect, collect); err != nil {
		return err
	}
	return output.Publish(ctx, location, o.runName(), files, covering)
}

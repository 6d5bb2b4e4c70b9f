package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/system"
)

var (
	trials      = artifact.Of[system.Trial]{Kind: "trials.json"}
	checkpoints = artifact.Kind("checkpoints.bin")
)

const checkpointInterval = 2 * time.Second

type trainer struct{ *view }

// train makes the model of fit Subject.
func (t trainer) train(ctx context.Context, task Task) (Done, error) {
	f := &t.design.Fits[task.Subject]
	return counted(t.store.Ensure(ctx, f.Model, func() (encoded []byte, err error) {
		lastRung, err := t.rung(ctx, f, len(f.Rungs)-1)
		if err != nil {
			return nil, err
		}
		err = t.withTrainingSet(ctx, f, f.Model, func(data system.TrainingSet) error {
			trained, err := system.Train(ctx, t.science().Systems[f.System], t.science(), data, lastRung)
			if err == nil {
				encoded, err = json.Marshal(trained)
			}
			return err
		})
		return encoded, err
	}))
}

// trial runs one trial of the search of fit Subject. Index counts through the rungs.
func (t trainer) trial(ctx context.Context, task Task) (Done, error) {
	f := &t.design.Fits[task.Subject]
	rung, slot := 0, task.Index
	for ; slot >= f.Rungs[rung]; rung++ {
		slot -= f.Rungs[rung]
	}
	key := trials.Name(f.Model, rung, slot)
	return counted(trials.Ensure(ctx, t.store, key, func() (*system.Trial, error) {
		previous, err := t.rung(ctx, f, rung-1)
		if err != nil {
			return nil, err
		}
		var trial system.Trial
		return &trial, t.withTrainingSet(ctx, f, key, func(data system.TrainingSet) (err error) {
			trial, err = system.RunTrial(ctx, t.science().Systems[f.System], t.science(), data, rung, slot, previous)
			return err
		})
	}))
}

func (t trainer) rung(ctx context.Context, f *fit, rung int) (all []system.Trial, _ error) {
	for slot := 0; rung >= 0 && slot < f.Rungs[rung]; slot++ {
		trial, err := trials.Get(ctx, t.store, trials.Name(f.Model, rung, slot))
		if err != nil {
			return nil, err
		}
		all = append(all, *trial)
	}
	return all, nil
}

// withTrainingSet runs one training at a time on a worker, since each uses all its cores.
// The checkpoint is named after the result, so a later run finds it just as a retry does.
func (t trainer) withTrainingSet(ctx context.Context, f *fit, result artifact.Key, learn func(system.TrainingSet) error) error {
	release, err := t.reserve(ctx, sharedMemory)
	if err != nil {
		return err
	}
	defer release()
	set, err := t.gather(ctx, f.Set)
	if err != nil {
		return err
	}
	checkpoint := checkpoints.Name(result)
	data := system.TrainingSet{Stays: set.stays, Each: t.readFeatures(set, f.Features), Progress: t.checkpointer(ctx, checkpoint)}
	if data.Measured, err = t.measuredIn(ctx, t.design, f.Set); err != nil {
		return err
	}
	if data.Resume, err = t.store.Get(ctx, checkpoint); err != nil && !artifact.IsLost(err) {
		return err
	}
	if err := learn(data); fault.IsInput(err) {
		return fmt.Errorf("training %s: %w", t.science().Systems[f.System].Name, err)
	} else if err != nil {
		return err
	}
	return t.store.Delete(ctx, checkpoint)
}

func (t trainer) checkpointer(ctx context.Context, key artifact.Key) func(done, total int, checkpoint func() []byte) error {
	var heartbeat Heartbeat
	due := time.Now().Add(checkpointInterval)
	return func(done, total int, checkpoint func() []byte) error {
		if start := time.Now(); checkpoint != nil && start.After(due) {
			if err := t.store.Put(ctx, key, checkpoint()); err != nil {
				return err
			}
			// A slow store gets fewer checkpoints, so that they take at most a twentieth of the time.
			heartbeat.Checkpoint, due = key, time.Now().Add(max(checkpointInterval, 20*time.Since(start)))
		}
		heartbeat.Done, heartbeat.Total = done, total
		reportProgress(ctx, heartbeat)
		return ctx.Err()
	}
}

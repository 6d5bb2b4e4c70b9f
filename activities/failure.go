package activities

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/fault"
)

// The types of the errors that activities return. Only a Transient one is retried.
const (
	BadInput  = "BadInput"  // the user must mend the data or the study
	Stale     = "Stale"     // an input changed or an artifact was lost: start the study again
	Permanent = "Permanent" // trying again would not help
	Transient = "Transient"
)

var problems = artifact.Kind("problems.txt")

// publicError holds no patient data, so Temporal may keep its text.
type publicError struct{ kind, message string }

func (e *publicError) Error() string { return e.message }

func public(kind, format string, args ...any) error {
	return &publicError{kind, fmt.Sprintf(format, args...)}
}

var errPanic = errors.New("forewarn has a bug")

// wrap gives an activity its heartbeats and timing, and keeps its errors' text out of Temporal.
func wrap[In, Out any, Result interface {
	*Out
	Work() *Done
}](env *Env, run func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, input In) (result Out, err error) {
		start := time.Now()
		ctx, stop := startHeartbeats(ctx)
		defer func() {
			stop()
			if cause := recover(); cause != nil {
				err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
			}
			work := Result(&result).Work()
			work.Start, work.End = start, time.Now()
			if err != nil {
				err = env.conceal(ctx, err)
			}
		}()
		return run(ctx, input)
	}
}

// conceal puts an error's text, which may name a stay, in the store, and gives Temporal its key.
func (e *Env) conceal(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var (
		open *publicError
		lost *artifact.LostError
	)
	switch {
	case errors.As(err, &open):
		return failure(open.kind, open.message)
	case errors.As(err, &lost):
		return failure(Stale, lost.Error())
	}
	kind, summary := Transient, "a step failed"
	switch {
	case errors.Is(err, blob.ErrChanged):
		kind, summary = Stale, "the data changed while it was being read"
	case fault.IsInput(err):
		kind, summary = BadInput, "the data or the study has a fault"
	case blob.IsPermanent(err), errors.Is(err, errPanic):
		kind = Permanent
	}
	key, storeErr := e.store.Add(ctx, problems, []byte(err.Error()))
	if storeErr != nil {
		if blob.IsPermanent(storeErr) {
			return failure(Permanent, storeErr.Error())
		}
		return failure(Transient, storeErr.Error())
	}
	activity.GetLogger(ctx).Warn(summary, "detail", string(key))
	queue := activity.GetInfo(ctx).TaskQueue
	return failure(kind, fmt.Sprintf("%s. The detail is in %s, in the store of the worker on task queue %s", summary, key, queue), key)
}

func failure(kind, message string, details ...any) error {
	return temporal.NewApplicationErrorWithOptions(message, kind, temporal.ApplicationErrorOptions{NonRetryable: kind != Transient, Details: details})
}

// failureOf finds the activity's own error among those that Temporal wrapped around it.
func failureOf(err error) (own *temporal.ApplicationError) {
	for errors.As(err, &own) && errors.Unwrap(own) != nil {
		err = errors.Unwrap(own)
	}
	return own
}

// FailureType is the type of the activity error behind err, or "".
func FailureType(err error) string {
	if own := failureOf(err); own != nil {
		return own.Type()
	}
	return ""
}

// Reveal turns a failed study's error back into what the activity met, if store has the detail.
func Reveal(ctx context.Context, store *artifact.Store, err error) error {
	own := failureOf(err)
	if own == nil {
		return err
	}
	message := own.Message()
	var key artifact.Key
	if own.Details(&key) == nil && problems.Holds(key) {
		if detail, err := store.Get(ctx, key); err == nil {
			message = string(detail)
		}
	}
	if own.Type() == BadInput {
		return &fault.Input{Message: message}
	}
	return errors.New(message)
}

// Package fault marks the errors that only the user can mend.
package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Input is a mistake in the user's data, study or command. It is never retried and ends the
// program with status 2. Its text may name a patient, so it must not enter Temporal's history.
type Input struct {
	Place   Place
	Message string
}

// Place is where a mistake lies. Any field may be empty; lines count from 1.
type Place struct {
	File   string
	Line   int
	Column string
}

// Inputf reports a mistake that lies in no one file. Say what is wrong, then what to do.
func Inputf(format string, args ...any) error { return Place{}.Errorf(format, args...) }

// Errorf reports a mistake at p. Say what is wrong, then what to do.
func (p Place) Errorf(format string, args ...any) error {
	return &Input{Place: p, Message: fmt.Sprintf(format, args...)}
}

func (e *Input) Error() string {
	var where []string
	if e.Place.File != "" {
		where = append(where, e.Place.File)
	}
	if e.Place.Line > 0 {
		where = append(where, fmt.Sprintf("line %d", e.Place.Line))
	}
	if e.Place.Column != "" {
		where = append(where, "column "+e.Place.Column)
	}
	if len(where) == 0 {
		return e.Message
	}
	return strings.Join(where, ", ") + ": " + e.Message
}

// IsInput reports whether err is, or wraps, an Input.
func IsInput(err error) bool {
	var input *Input
	return errors.As(err, &input)
}

package worker

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"go.temporal.io/server/common/log/tag"
)

// serverLogger turns the server's warnings and errors, routine in a server that lives for seconds,
// into debug lines. It also picks out the faults that the server would retry for ever.
type serverLogger struct {
	logger *slog.Logger
	fail   func(error)
}

func (serverLogger) Debug(string, ...tag.Tag) {}
func (serverLogger) Info(string, ...tag.Tag)  {}

func (l serverLogger) Warn(message string, tags ...tag.Tag)   { l.Error(message, tags...) }
func (l serverLogger) DPanic(message string, tags ...tag.Tag) { l.Error(message, tags...) }
func (l serverLogger) Panic(message string, tags ...tag.Tag)  { panic(logLine(message, tags)) }

func (l serverLogger) Error(message string, tags ...tag.Tag) {
	line := logLine(message, tags)
	if isDiskFault(line) || isDamage(line) {
		l.fail(errors.New(line))
	}
	l.logger.Debug("embedded Temporal", "detail", line)
}

// Fatal must not return. Only a taken port, which startServer recovers from, is expected.
func (l serverLogger) Fatal(message string, tags ...tag.Tag) {
	if message == "Failed to start gRPC listener" {
		panic(errPortTaken)
	}
	l.Panic(message, tags...)
}

func logLine(message string, tags []tag.Tag) string {
	var line strings.Builder
	line.WriteString(message)
	for _, t := range tags {
		fmt.Fprintf(&line, " %s=%v", t.Key(), t.Value())
	}
	return line.String()
}

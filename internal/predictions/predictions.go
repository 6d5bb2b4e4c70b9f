// Package predictions writes hourly scores as Parquet. Unlike a report, these files are patient data.
package predictions

import (
	"io"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
)

// Row is one hour of one stay. High and Alert are null without a threshold, and Label without labels.
type Row struct {
	Stay  string   `parquet:"stay,dict"`
	Hour  int32    `parquet:"hour"`
	Score *float64 `parquet:"score"`
	High  *bool    `parquet:"high"`
	Alert *bool    `parquet:"alert"`
	Label *bool    `parquet:"label"`
}

// Options say what goes beside each score.
type Options struct {
	Policy   alert.Policy
	Frozen   *eval.Frozen
	Labelled bool
}

// Writer streams scores into one file.
type Writer struct {
	file    *parquet.GenericWriter[Row]
	options Options
	rows    []Row
}

// NewWriter starts a file. Close finishes it.
func NewWriter(to io.Writer, options Options, extra ...parquet.WriterOption) *Writer {
	extra = append(extra, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<20), parquet.KeyValueMetadata("forewarn.format", "1"))
	return &Writer{file: parquet.NewGenericWriter[Row](to, extra...), options: options}
}

// Write adds the stays' rows.
func (w *Writer) Write(stays []icu.Stay, scores []float64) error {
	no, yes := new(false), new(true)
	flag := func(value bool) *bool {
		if value {
			return yes
		}
		return no
	}
	for i := range stays {
		stay, own := &stays[i], icu.Of(&stays[i], scores)
		w.rows = w.rows[:0]
		for t, score := range own {
			row := Row{Stay: stay.ID, Hour: int32(t)}
			if !math.IsNaN(score) {
				row.Score = &own[t]
			}
			if w.options.Frozen != nil {
				row.High, row.Alert = flag(score >= w.options.Frozen.Threshold.Value), no
			}
			if w.options.Labelled {
				row.Label = flag(stay.Label(t))
			}
			w.rows = append(w.rows, row)
		}
		if w.options.Frozen != nil {
			for _, t := range w.options.Policy.Fire(own, w.options.Frozen.Threshold.Value) {
				w.rows[t].Alert = yes
			}
		}
		if _, err := w.file.Write(w.rows); err != nil {
			return err
		}
	}
	return nil
}

// Close writes the file's footer.
func (w *Writer) Close() error { return w.file.Close() }

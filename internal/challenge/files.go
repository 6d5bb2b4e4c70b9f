package challenge

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest"
)

// pairFiles lists the names that both folders must share.
func pairFiles(labelsDir, predictionsDir string) ([]string, error) {
	dirs := [2]string{labelsDir, predictionsDir}
	var names [2][]string
	for i, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, unreadable(dir, err)
		}
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.HasSuffix(strings.ToLower(name), "psv") {
				names[i] = append(names[i], name)
			}
		}
		if len(names[i]) == 0 {
			return nil, fault.Place{File: dir}.Errorf("there is no .psv file here. Give the folder that holds one for each stay")
		}
	}
	for i, dir := range dirs {
		for _, name := range names[i] {
			if _, paired := slices.BinarySearch(names[1-i], name); !paired {
				return nil, fault.Place{File: filepath.Join(dir, name)}.Errorf("%s has no file of this name. Give every stay a file in both folders, under the same name", dirs[1-i])
			}
		}
	}
	return names[0], nil
}

func unreadable(name string, err error) error {
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return fault.Place{File: name}.Errorf("cannot be read: %v. Check the path", err)
}

func (t *tally) read(ctx context.Context, labelsDir, predictionsDir string, names []string) error {
	labelReader, predictionReader := newReader(labelColumn), newReader(probabilityColumn, predictionColumn)
	for _, name := range names {
		labels, err := labelReader.read(ctx, filepath.Join(labelsDir, name))
		if err != nil {
			return err
		}
		path := filepath.Join(predictionsDir, name)
		predicted, err := predictionReader.read(ctx, path)
		if err != nil {
			return err
		}
		if len(predicted[0]) != len(labels[0]) {
			return fault.Place{File: path}.Errorf("there are %d predictions for %d labelled rows. Write one for each row", len(predicted[0]), len(labels[0]))
		}
		t.addStay(labels[0], predicted[0], predicted[1])
	}
	return nil
}

type reader struct {
	names   []string
	columns *ingest.ColumnReader
}

func newReader(names ...string) reader { return reader{names, ingest.NewColumnReader(names...)} }

func (r reader) read(ctx context.Context, path string) ([][]float64, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	columns, err := r.columns.Read(ctx, path, data)
	for i, column := range columns {
		for row, number := range column {
			switch place := (fault.Place{File: path, Line: row + 2, Column: r.names[i]}); {
			case r.names[i] != probabilityColumn && number != 0 && number != 1:
				return nil, place.Errorf("the label is %v. Write 0 or 1", number)
			case math.IsNaN(number):
				return nil, place.Errorf("the probability is missing or not finite. Write a number from 0 to 1")
			}
		}
	}
	return columns, err
}

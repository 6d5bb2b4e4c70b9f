package simulate

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
)

// PSV writes one stay as a file of the challenge.
func PSV(c *icu.Cohort, stay int) []byte {
	s := &c.Stays[stay]
	text := make([]byte, 0, 320+180*s.Rows)
	columns := make([][]float64, len(icu.Challenge))
	for v, variable := range icu.Challenge {
		text = append(append(text, variable.Name...), '|')
		if column, ok := c.Columns[variable.Name]; ok {
			columns[v] = icu.Of(s, column)
		}
	}
	text = append(text, "SepsisLabel\n"...)
	for t := range s.Rows {
		for _, column := range columns {
			if column == nil || math.IsNaN(column[t]) {
				text = append(text, "NaN|"...)
			} else {
				text = append(strconv.AppendFloat(text, column[t], 'f', -1, 64), '|')
			}
		}
		text = append(text, '0'+byte(flag(s.Label(t))), '\n')
	}
	return text
}

// WriteFolder writes each stay to dir/ID.psv, making dir if need be.
func WriteFolder(dir string, c *icu.Cohort) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return parallel.For(context.Background(), len(c.Stays), func(i int) error {
		return os.WriteFile(filepath.Join(dir, c.Stays[i].ID+".psv"), PSV(c, i), 0o600)
	})
}

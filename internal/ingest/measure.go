package ingest

import (
	"math"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
	"github.com/forewarn/forewarn/internal/ingest/units"
)

// partBit marks a source that is one part of a sum. The lower bits then number the part.
const partBit = 1 << 15

// value is a number on its way into a column of the cohort.
type value struct {
	column uint16
	source uint16 // tells codes apart, so that equal readings under two codes are no repeat
	number float64
}

// measure takes the values of one code or column into a column of the cohort, and counts them.
type measure struct {
	column, source uint16
	variable       icu.Variable
	scale          *units.Scale // nil for a score
	unit           units.Unit
	tally          Tally
}

// roundedLength is the longest that a plain decimal can be written without a seventh decimal.
const roundedLength = len(".123456")

// accept converts a number, and reports whether it is possible. One that is rounded is spared that.
func (m *measure) accept(number float64, rounded bool) (value, bool) {
	m.tally.Readings++
	if m.scale != nil {
		if number += 0; !rounded || !m.unit.IsOwn() { // −0 is 0
			number = m.unit.Convert(number)
		}
		if m.source&partBit != 0 && !math.IsInf(number, 0) {
			return value{m.column, m.source, number}, true
		}
		if m.scale.Telling() && !m.scale.Typical(number) {
			m.noteAtypical(number)
		}
	}
	if !m.variable.Possible(number) {
		m.tally.Impossible++
		return value{}, false
	}
	return value{m.column, m.source, number}, true
}

func (m *measure) noteAtypical(number float64) {
	m.tally.Atypical++
	for i, other := range m.scale.Others {
		if m.scale.Typical(other.Convert(number)) {
			m.tally.Fits[i]++
		}
	}
}

// read takes a cell. Text is an error, unless it is allowed, in which case it is counted.
func (m *measure) read(b *tabular.Batch, row, column int, allowText bool) (value, bool, error) {
	number, kind := b.Number(row, column)
	switch kind {
	case cell.Missing:
		return value{}, false, nil
	case cell.Ambiguous:
		return value{}, false, b.Place(row, column).Errorf("%s could have a decimal mark or a thousands mark. Set `decimal: point` or `decimal: comma`", b.Quote(row, column))
	case cell.Text:
		var known bool
		if number, known = m.words().Find(b.Raw(row, column)); known {
			break
		}
		if !allowText && m.variable.Name != "Gender" {
			return value{}, false, b.Place(row, column).Errorf("%s is not a number. Correct it, or leave the cell empty", b.Quote(row, column))
		}
		m.tally.Readings++
		m.tally.Text++
		return value{}, false, nil
	default:
	}
	accepted, possible := m.accept(number, false)
	if possible && kind == cell.Bound {
		m.tally.Bounds++
	}
	return accepted, possible, nil
}

func (m *measure) words() cell.Words {
	switch v := m.variable; {
	case v.Name == "Gender":
		return cell.Sexes
	case v.Name == "AVPU":
		return cell.AVPU
	case v.Kind == icu.Own || v.Min == 0 && v.Max == 1:
		return cell.Flags
	}
	return nil
}

// isConstant reports whether the variable may be given once for a whole stay. A vital or a lab
// may not: on every row it would be known before it was taken.
func isConstant(v icu.Variable) bool {
	return isKnownOnArrival(v) || v.Kind == icu.Own && !icu.IsScoreColumn(v.Name)
}

func isKnownOnArrival(v icu.Variable) bool {
	return v.Kind == icu.Demographic || v.Name == "HospAdmTime"
}

// A label cell's meanings.
const (
	noLabel int8 = iota
	negative
	positive
)

func readLabel(b *tabular.Batch, row, column int) (int8, error) {
	if column < 0 {
		return noLabel, nil
	}
	number, kind := b.Number(row, column)
	if kind == cell.Text {
		if flag, known := cell.Flags.Find(b.Raw(row, column)); known {
			number, kind = flag, cell.Number
		}
	}
	if kind != cell.Number || number != 0 && number != 1 {
		return noLabel, b.Place(row, column).Errorf("the label is %s. Write 0 or 1", b.Quote(row, column))
	}
	return negative + int8(number), nil
}

// Package cell reads single values as people write them: numbers, flags, ids and times.
package cell

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// Kind is what a cell turned out to hold.
type Kind uint8

// The kinds of cell.
const (
	Missing   Kind = iota
	Number         // finite or not
	Bound          // "<0.01"
	Text           // no number at all
	Ambiguous      // "1,234", where nothing says which mark is the decimal one
)

// Decimal is a file's decimal mark.
type Decimal uint8

// The decimal marks. A file that only seems to use commas may still hold a "7.350".
const (
	EitherMark Decimal = iota
	Point
	Comma
	SeemsComma
)

const maxExactDigits = 15

var powersOfTen = [maxExactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// ShortDecimal reads a number such as -36.11 from the start of text and returns its length, or 0.
// Up to 15 digits and their power of ten are both exact, so their quotient is correctly rounded.
func ShortDecimal(text []byte, mark byte) (value float64, length int) {
	i, digits := 0, int64(0)
	if len(text) > 0 && text[0] == '-' {
		i++
	}
	first := i
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		digits = digits*10 + int64(text[i]-'0')
	}
	count, decimals := i-first, 0
	if i < len(text) && text[i] == mark {
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			digits = digits*10 + int64(text[i]-'0')
			decimals++
		}
	}
	if count += decimals; count == 0 || count > maxExactDigits {
		return 0, 0
	}
	if value = float64(digits); decimals > 0 {
		value /= powersOfTen[decimals]
	}
	if first > 0 {
		value = -value
	}
	return value, i
}

// Mark is the character that is tried first.
func (d Decimal) Mark() byte {
	if d >= Comma {
		return ','
	}
	return '.'
}

// Parse reads a cell as a number. The value is NaN unless the kind is Number or Bound.
func (d Decimal) Parse(text []byte) (float64, Kind) {
	if len(text) == 0 || string(text) == "NaN" || string(text) == "NA" {
		return math.NaN(), Missing
	}
	if value, length := ShortDecimal(text, d.Mark()); length == len(text) {
		return value, Number
	}
	return d.parseUnusual(Trim(text))
}

var (
	groupedByCommas = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	groupedBySpaces = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([ '’\x{a0}\x{202f}]\d{3})+([.,]\d*)?$`)
	typographic     = strings.NewReplacer("−", "-", " ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
)

func (d Decimal) parseUnusual(cell []byte) (float64, Kind) {
	if IsMissing(cell) {
		return math.NaN(), Missing
	}
	kind := Number
	if bare := bytes.TrimLeft(cell, "<>=≤≥ "); len(bare) < len(cell) {
		cell, kind = bare, Bound
	}
	text := width.Fold.String(string(cell))
	if d < Comma && !strings.ContainsAny(text, "_xX") {
		if value, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(value) {
			return value, kind
		}
	}
	if strings.HasPrefix(text, "−") || groupedBySpaces.MatchString(text) {
		text = typographic.Replace(text)
	}
	oneMark := strings.Count(text, ",")+strings.Count(text, ".") == 1
	switch commas, points := groupedByCommas.MatchString(text), groupedByPoints.MatchString(text); {
	case oneMark && (commas && d == EitherMark || points && d == SeemsComma):
		return math.NaN(), Ambiguous
	case commas && (!oneMark || d == Point):
		text = strings.ReplaceAll(text, ",", "")
	case points && (!oneMark || d == Comma):
		text = strings.ReplaceAll(text, ".", "")
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil && !math.IsInf(value, 0) || math.IsNaN(value) || strings.ContainsAny(text, "_xX") {
		return math.NaN(), Text
	}
	return value, kind
}

// MarkOf returns the decimal mark that a cell proves, if any: "36,5" does, "1,234" does not.
func MarkOf(text []byte) Decimal {
	text = Trim(text)
	if _, length := ShortDecimal(text, '.'); length == len(text) && bytes.Contains(text, []byte(".")) && !groupedByPoints.Match(text) {
		return Point
	}
	if _, length := ShortDecimal(text, ','); length == len(text) && bytes.Contains(text, []byte(",")) && !groupedByCommas.Match(text) {
		return Comma
	}
	return EitherMark
}

// Widen gives a float32 the value of its shortest decimal, so that 36.1 stays 36.1.
func Widen(value float32) float64 {
	if value == float32(int16(value)) || value != value {
		return float64(value)
	}
	// Most are short. Two decimals of six digits never share a float32, so one that fits is the one.
	if thousandths := math.Round(float64(value) * 1000); math.Abs(thousandths) < 1e6 && float32(thousandths/1000) == value {
		return thousandths / 1000
	}
	var buffer [32]byte
	wide, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], float64(value), 'e', -1, 32)), 64)
	return wide
}

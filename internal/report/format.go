package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/page"
)

// format is how a kind of figure is written, the same everywhere.
type format struct {
	decimals int // below 0: as many as three significant digits need
	percent  bool
	signed   bool
}

var (
	asCount   = format{}
	asTenths  = format{decimals: 1}
	asRate    = format{decimals: 2}
	asArea    = format{decimals: 3}
	asPercent = format{percent: true}
	asShare   = format{decimals: 1, percent: true}
	asReading = format{decimals: -1}
)

func (f format) withSign() format {
	f.signed = true
	return f
}

func (f format) text(n eval.Number) string {
	if !n.Known() {
		return page.Dash
	}
	value, suffix := math.Abs(float64(n)), ""
	if f.percent {
		value, suffix = 100*value, "%"
	}
	digits := strconv.FormatFloat(value, 'f', f.decimals, 64)
	if f.decimals < 0 && value > 0 {
		if decimals := 2 - int(math.Floor(math.Log10(value))); decimals > 0 {
			digits = strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', decimals, 64), "0"), ".")
		} else {
			digits = strconv.FormatFloat(value, 'f', 0, 64)
		}
	}
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		digits = humanize.Comma(whole)
	}
	switch {
	case strings.Trim(digits, "0.") == "":
	case n < 0:
		digits = "−" + digits
	case f.signed:
		digits = "+" + digits
	}
	return digits + suffix
}

// interval is "low to high", or empty without one.
func (f format) interval(e eval.Estimate) string {
	if !e.HasInterval() {
		return ""
	}
	return f.text(e.Lo) + " to " + f.text(e.Hi)
}

// phrase is an estimate in running text.
func (f format) phrase(e eval.Estimate) string {
	if !e.HasInterval() {
		return f.text(e.Value)
	}
	return f.text(e.Value) + " (" + f.interval(e) + ")"
}

func (f format) cell(n eval.Number) page.Cell { return page.Cell{Text: f.text(n), Number: true} }

func (f format) ranged(e eval.Estimate) page.Cell {
	cell := f.cell(e.Value)
	if e.HasInterval() {
		cell.Low, cell.High = f.text(e.Lo), f.text(e.Hi)
	}
	return cell
}

func scaled(e eval.Estimate, factor float64) eval.Estimate {
	by := eval.Number(factor)
	if factor < 0 {
		e.Lo, e.Hi = e.Hi, e.Lo
	}
	return eval.Estimate{Value: e.Value * by, Lo: e.Lo * by, Hi: e.Hi * by}
}

// complement is 1 − e.
func complement(e eval.Estimate) eval.Estimate {
	return eval.Estimate{Value: 1 - e.Value, Lo: 1 - e.Hi, Hi: 1 - e.Lo}
}

func count(n int) string { return humanize.Comma(int64(n)) }

func countCell(n int) page.Cell { return page.Cell{Text: count(n), Number: true} }

// counted is a count with its noun: "1 stay", "2 stays".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// scoreText writes a score or threshold, on whatever scale it has.
func scoreText(score float64) string {
	if !eval.Number(score).Known() {
		return page.Dash
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.4g", score), 64)
	if math.Abs(score) >= 1000 {
		rounded = math.Round(score)
	}
	return strings.Replace(strconv.FormatFloat(rounded, 'f', -1, 64), "-", "−", 1)
}

// listed joins words as a sentence does: "a, b and c".
func listed(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}

// sentenceCase capitalises a label, unless it is a symbol such as pH.
func sentenceCase(label string) string {
	first, size := utf8.DecodeRuneInString(label)
	if second, _ := utf8.DecodeRuneInString(label[size:]); size == 0 || unicode.IsUpper(second) {
		return label
	}
	return string(unicode.ToUpper(first)) + label[size:]
}

// withUnit names a variable for an axis or a row: "Heart rate (/min)".
func withUnit(label, unit string) string {
	if unit == "" {
		return sentenceCase(label)
	}
	return sentenceCase(label) + " (" + unit + ")"
}

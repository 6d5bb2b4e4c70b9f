package cell

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Trim removes the spaces around a cell.
func Trim(text []byte) []byte {
	if n := len(text); n == 0 || text[0]-'!' < 94 && text[n-1]-'!' < 94 {
		return text
	}
	return bytes.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
}

// IsMissing reports whether a trimmed cell is one of the usual ways to write nothing.
func IsMissing(text []byte) bool {
	if len(text) > len("(null)") || len(text) > 0 && text[0]-'0' <= 9 {
		return false
	}
	switch strings.ToLower(string(text)) {
	case "", "na", "nan", "-nan", "nat", "n/a", "#n/a", "<na>", "null", "(null)", "none", `\n`, ".", "-", "--", "—", "–":
		return true
	}
	return false
}

// Words gives the numbers that words stand for.
type Words map[string]float64

// The words of flags, of sex (1 is male) and of the AVPU scale. New confusion counts as not alert.
var (
	Flags = Words{"true": 1, "t": 1, "yes": 1, "y": 1, "false": 0, "f": 0, "no": 0, "n": 0}
	Sexes = Words{"m": 1, "male": 1, "man": 1, "true": 1, "f": 0, "female": 0, "woman": 0, "w": 0, "false": 0}
	AVPU  = Words{"a": 0, "alert": 0, "c": 1, "confused": 1, "v": 1, "voice": 1, "verbal": 1, "p": 2, "pain": 2, "u": 3, "unresponsive": 3}
)

// Find looks a cell up in any letter case.
func (w Words) Find(text []byte) (float64, bool) {
	value, found := w[strings.ToLower(string(Trim(text)))]
	return value, found
}

var denials = []string{
	"negative", "neg", "no", "n", "not", "non", "false", "f", "absent", "ruled out", "excluded", "refuted", "normal", "control",
	"not present", "not detected", "not met", "not confirmed", "not suspected", "no evidence", "entered in error",
	// A screen that has no answer has not found sepsis either.
	"pending", "in progress", "incomplete", "unknown", "indeterminate", "inconclusive", "equivocal", "unconfirmed", "rule out", "r o",
	"cancelled", "canceled", "deferred", "declined", "refused", "not done", "not performed", "not assessed", "not applicable", "unable to assess",
}

// IsDenial reports whether a cell says that sepsis was not found, as "Sepsis ruled out" and
// "Screen pending" do and "Gram-negative sepsis" does not.
func IsDenial(text []byte) bool {
	words := strings.FieldsFunc(strings.ToLower(string(text)), func(r rune) bool { return !unicode.IsLetter(r) })
	words = slices.DeleteFunc(words, func(word string) bool {
		return slices.Contains([]string{"sepsis", "septic", "screen", "screening", "criteria", "for", "of"}, word)
	})
	return slices.Contains(denials, strings.Join(words, " "))
}

// ID gives one spelling to an id that is a whole number, since 007, 7 and 7.0 are the same stay
// after a trip through a spreadsheet or a typed column. Any other id is only trimmed.
func ID(text []byte) []byte {
	text = Trim(text)
	digits := 0
	for digits < len(text) && text[digits]-'0' <= 9 {
		digits++
	}
	if rest := text[digits:]; digits == 0 || len(rest) > 0 && string(rest) != ".0" && string(rest) != ",0" {
		return text
	}
	for text = text[:digits]; len(text) > 1 && text[0] == '0'; {
		text = text[1:]
	}
	return text
}

// Name is the form in which headers and codes are compared: without case, spaces and underscores.
func Name(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '\ufeff' || r == '\u200b' || r == utf8.RuneError {
			return -1
		}
		return unicode.ToLower(r)
	}, width.Fold.String(text))
}

package fault

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that a misspelt one most resembles, or "" if none is known.
func Nearest(word string, known []string) string {
	best, bestDistance := "", 0
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if best == "" || distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

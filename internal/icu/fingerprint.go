package icu

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"

	"github.com/forewarn/forewarn/internal/seeded"
)

// minDigestChanges is how often a stay's readings must change for it to be recognised.
// Two different patients may well share a short or flat record.
const minDigestChanges = 12

var coreVitals = []string{"HR", "O2Sat", "Temp", "SBP", "MAP", "DBP", "Resp"}

// hashColumn hashes a stay's measured values with their rows, and counts how often they change.
func hashColumn(salt uint64, values []float64) (sum uint64, changes int) {
	last := math.NaN()
	for t, value := range values {
		if !math.IsNaN(value) {
			sum += seeded.Next(salt^math.Float64bits(value), uint64(t))
			if value != last {
				changes++
			}
			last = value
		}
	}
	return sum, changes
}

// Recognise sets each stay's Digest, by which it is known again under another id, label or format,
// or with other columns read. That is a hash of its vital signs or, where those say too little, of
// all its readings; 0 if those do too. Call it before Exclude, whose cut depends on the label.
func (c *Cohort) Recognise() {
	others := slices.DeleteFunc(c.Names(), func(name string) bool {
		variable, _ := Find(Builtin, name)
		return slices.Contains(coreVitals, name) || IsScoreColumn(name) || variable.Kind == Demographic || variable.Kind == Clock
	})
	for i := range c.Stays {
		stay, digest, changes := &c.Stays[i], uint64(0), 0
		stay.Digest = 0
		for _, names := range [][]string{coreVitals, others} {
			for _, name := range names {
				if column, ok := c.Columns[name]; ok {
					sum, count := hashColumn(seeded.Hash(0, name), Of(stay, column))
					digest, changes = digest+sum, changes+count
				}
			}
			if changes >= minDigestChanges {
				stay.Digest = digest
				break
			}
		}
	}
}

// Fingerprint sets each stay's Content, which changes with anything that could change a figure.
func (c *Cohort) Fingerprint() {
	for i := range c.Stays {
		stay := &c.Stays[i]
		facts := []string{stay.ID, stay.Patient, strconv.Itoa(stay.Rows), strconv.FormatBool(stay.Septic), strconv.Itoa(stay.Onset)}
		stay.Content = seeded.Hash(0, append(facts, stay.Groups...)...)
	}
	for name, column := range c.Columns {
		salt := seeded.Hash(0, name)
		for i := range c.Stays {
			sum, _ := hashColumn(salt, Of(&c.Stays[i], column))
			c.Stays[i].Content += sum
		}
	}
}

// ContentDigest identifies fingerprinted stays, given in the order of Compare.
func ContentDigest(stays []Stay) string {
	contents := make([]byte, 0, 8*len(stays))
	for i := range stays {
		contents = binary.LittleEndian.AppendUint64(contents, stays[i].Content)
	}
	sum := sha256.Sum256(contents)
	return hex.EncodeToString(sum[:16])
}

// CountPatients counts the different patients that the stays belong to.
func CountPatients(stays []Stay) int {
	patients := make(map[[2]string]struct{}, len(stays))
	for i := range stays {
		patients[[2]string{stays[i].Site, stays[i].Patient}] = struct{}{}
	}
	return len(patients)
}

package icu

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/forewarn/forewarn/internal/seeded"
)

// minDigestReadings is the least number of readings by which a stay can be recognised.
// Two different patients may well share fewer.
const minDigestReadings = 12

// Fingerprint sets two hashes on each stay. Content changes with anything about the stay.
// Digest covers its readings alone, so that it is known again under another id, label or format;
// it is 0 for a stay with too few readings to tell.
func (c *Cohort) Fingerprint() {
	readings := make([]int, len(c.Stays))
	for i := range c.Stays {
		stay := &c.Stays[i]
		facts := []string{stay.ID, stay.Patient, strconv.Itoa(stay.Rows), strconv.FormatBool(stay.Septic), strconv.Itoa(stay.Onset)}
		stay.Digest, stay.Content = 0, seeded.Hash(0, append(facts, stay.Groups...)...)
	}
	for name, column := range c.Columns {
		variable, _ := Find(Builtin, name)
		isReading := !IsScoreColumn(name) && variable.Kind != Demographic && variable.Kind != Clock
		salt := seeded.Hash(0, name)
		for i := range c.Stays {
			stay := &c.Stays[i]
			sum, count := uint64(0), 0
			for t, value := range Of(stay, column) {
				if !math.IsNaN(value) {
					sum += seeded.Next(salt^math.Float64bits(value), uint64(t))
					count++
				}
			}
			stay.Content += sum
			if isReading {
				stay.Digest += sum
				readings[i] += count
			}
		}
	}
	for i, count := range readings {
		if count < minDigestReadings {
			c.Stays[i].Digest = 0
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

package eval

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
)

// Slice is part of a sweep. Its sums per resample could be solved for single patients, so it must
// never leave the site.
type Slice struct {
	header sliceHeader
	counts []counts // one per threshold
}

type sliceHeader struct {
	Format     int
	Thresholds []Threshold // from strict to loose
	Septic     int
	Resamples  int
}

// Assessment is all of a system's figures that do not come from the sweep. Like a Slice, it must
// never leave the site.
type Assessment struct{ parts assessed }

type assessed struct {
	Format   int
	Site     Site // the counts alone
	Totals   totals
	AlwaysOn counts
	Hourly   Hourly
	SameHour []Number // per resample, for paired comparisons
	Frozen   *AtFrozen

	// For the audits.
	SepticPatients int
	FirstRow       Estimate
	OnsetGap       Estimate // timely detection from LateOnset on, less that before
	LateOnset      int
}

// storedFormat numbers the encodings of Slice and Assessment.
const storedFormat = 1

var errDamaged = errors.New("stored sweep is damaged")

func checkFormat(format int) error {
	if format != storedFormat {
		return fmt.Errorf("stored figures have format %d, and this forewarn reads %d", format, storedFormat)
	}
	return nil
}

// MarshalBinary writes a line of JSON, then each sum as its difference from the threshold before.
func (s *Slice) MarshalBinary() ([]byte, error) {
	data, err := json.Marshal(s.header)
	data = append(data, '\n')
	before := newCounts(s.header.Resamples)
	for _, now := range s.counts {
		for kind := range now {
			for r, sum := range now[kind] {
				data = binary.AppendVarint(data, sum-before[kind][r])
			}
		}
		before = now
	}
	return data, err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (s *Slice) UnmarshalBinary(data []byte) error {
	header, data, _ := bytes.Cut(data, []byte{'\n'})
	*s = Slice{}
	if err := json.Unmarshal(header, &s.header); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	if err := checkFormat(s.header.Format); err != nil {
		return err
	}
	before := newCounts(s.header.Resamples)
	for range s.header.Thresholds {
		now := newCounts(s.header.Resamples)
		for kind := range now {
			for r := range now[kind] {
				step, size := binary.Varint(data)
				if size <= 0 {
					return errDamaged
				}
				now[kind][r], data = before[kind][r]+step, data[size:]
			}
		}
		s.counts, before = append(s.counts, now), now
	}
	return nil
}

// MarshalBinary writes JSON.
func (a *Assessment) MarshalBinary() ([]byte, error) { return json.Marshal(&a.parts) }

// UnmarshalBinary reads what MarshalBinary wrote.
func (a *Assessment) UnmarshalBinary(data []byte) error {
	*a = Assessment{}
	if err := json.Unmarshal(data, &a.parts); err != nil {
		return err
	}
	return checkFormat(a.parts.Format)
}

package describe

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

const tallyFormat = 1

type storedTally struct {
	Format    int
	Variables []*variableTally
}

// MarshalBinary encodes the tally for the site's own store.
func (t *Tally) MarshalBinary() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(storedTally{tallyFormat, t.variables})
	return data.Bytes(), err
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (t *Tally) UnmarshalBinary(data []byte) error {
	var stored storedTally
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&stored); err != nil {
		return fmt.Errorf("stored tally is damaged: %w", err)
	}
	if stored.Format != tallyFormat {
		return fmt.Errorf("stored tally has format %d, and this forewarn reads %d", stored.Format, tallyFormat)
	}
	t.variables = stored.Variables
	return nil
}

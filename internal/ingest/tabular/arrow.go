package tabular

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// meaning is what a column's Parquet type leaves unsaid, and its writer keeps in the file's metadata.
type meaning struct {
	unit time.Duration // of a duration, which Parquet holds as a plain integer
	zone string        // of a timestamp, which Parquet only flags as an instant
}

// meaningsOf reads them by column name. It may panic on a damaged file.
func meaningsOf(file *parquet.File) (map[string]meaning, error) {
	if schema, found := file.Lookup("ARROW:schema"); found {
		return arrowMeanings(schema)
	}
	if frame, found := file.Lookup("pandas"); found {
		return pandasMeanings(frame, file.Schema()), nil
	}
	return nil, nil
}

// arrowMeanings follows Arrow's Message.fbs and Schema.fbs, which give these numbers.
func arrowMeanings(encoded string) (map[string]meaning, error) {
	const (
		messageHeader, schemaFields          = 2, 1
		fieldName, fieldTypeTag, fieldType   = 0, 2, 3
		timestampTag, timestampZone          = 10, 1
		durationTag, durationUnit, usualUnit = 18, 0, 1
	)
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil, fmt.Errorf("its Arrow schema: %w", err)
	}
	root := flatbuffer{data, 4} // after the length
	if (flatbuffer{data, 0}).word() == -1 {
		root.at += 4 // and a marker
	}
	meanings := map[string]meaning{}
	fields := root.follow().slot(messageHeader).follow().slot(schemaFields).follow()
	for i := range fields.word() {
		field := flatbuffer{data, fields.at + 4 + 4*i}.follow()
		switch name := field.slot(fieldName).text(); field.slot(fieldTypeTag).small(0) {
		case timestampTag:
			meanings[name] = meaning{zone: field.slot(fieldType).follow().slot(timestampZone).text()}
		case durationTag:
			units := [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
			meanings[name] = meaning{unit: units[field.slot(fieldType).follow().slot(durationUnit).small(usualUnit)]}
		}
	}
	return meanings, nil
}

// flatbuffer is a place in a FlatBuffers message. At 0 it is a field that was left out.
type flatbuffer struct {
	data []byte
	at   int
}

func (f flatbuffer) word() int          { return int(int32(binary.LittleEndian.Uint32(f.data[f.at:]))) }
func (f flatbuffer) follow() flatbuffer { return flatbuffer{f.data, f.at + f.word()} }

func (f flatbuffer) slot(n int) flatbuffer {
	slots := f.data[f.at-f.word():]
	if at := 4 + 2*n; at < int(binary.LittleEndian.Uint16(slots)) {
		if offset := int(binary.LittleEndian.Uint16(slots[at:])); offset > 0 {
			return flatbuffer{f.data, f.at + offset}
		}
	}
	return flatbuffer{}
}

func (f flatbuffer) small(usual byte) byte {
	if f.at == 0 {
		return usual
	}
	return f.data[f.at]
}

func (f flatbuffer) text() string {
	if f.at == 0 {
		return ""
	}
	f = f.follow()
	return string(f.data[f.at+4:][:f.word()])
}

// pandasMeanings is for fastparquet, which writes no Arrow schema, and a duration as a time of day.
func pandasMeanings(encoded string, schema *parquet.Schema) map[string]meaning {
	var frame struct {
		Columns []struct {
			Name     string
			Type     string `json:"numpy_type"`
			Metadata struct{ Timezone string }
		}
	}
	_ = json.Unmarshal([]byte(encoded), &frame) // a name may be a number, which spoils only itself
	meanings := map[string]meaning{}
	for _, column := range frame.Columns {
		m := meaning{zone: column.Metadata.Timezone}
		if leaf, found := schema.Lookup(column.Name); found && strings.HasPrefix(column.Type, "timedelta") {
			if clock, ok := annotationOf(leaf.Node.Type()).(*format.TimeType); ok {
				m.unit = lengthOf(clock.Unit)
			}
		}
		meanings[column.Name] = m
	}
	return meanings
}

package tabular

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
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

// arrowMeanings follows Arrow's Message.fbs and Schema.fbs, which give these slots and tags.
func arrowMeanings(encoded string) (map[string]meaning, error) {
	const (
		messageHeader, schemaFields          = 8, 6
		fieldName, fieldTypeTag, fieldType   = 4, 8, 10
		timestampTag, timestampZone          = 10, 6
		durationTag, durationUnit, usualUnit = 18, 4, 1
	)
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil {
		return nil, fmt.Errorf("its Arrow schema: %w", err)
	}
	data = bytes.TrimPrefix(data, []byte("\xff\xff\xff\xff"))[4:] // a marker, and the length
	schema := childOf(&flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, messageHeader)
	fields, meanings := flatbuffers.UOffsetT(schema.Offset(schemaFields)), map[string]meaning{}
	for i := range flatbuffers.UOffsetT(schema.VectorLen(fields)) {
		field := &flatbuffers.Table{Bytes: data, Pos: schema.Indirect(schema.Vector(fields) + 4*i)}
		switch name := textOf(field, fieldName); field.GetByteSlot(fieldTypeTag, 0) {
		case timestampTag:
			meanings[name] = meaning{zone: textOf(childOf(field, fieldType), timestampZone)}
		case durationTag:
			units := [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
			meanings[name] = meaning{unit: units[childOf(field, fieldType).GetInt16Slot(durationUnit, usualUnit)]}
		}
	}
	return meanings, nil
}

func childOf(table *flatbuffers.Table, slot flatbuffers.VOffsetT) *flatbuffers.Table {
	child := &flatbuffers.Table{}
	table.Union(child, flatbuffers.UOffsetT(table.Offset(slot)))
	return child
}

func textOf(table *flatbuffers.Table, slot flatbuffers.VOffsetT) string {
	if at := table.Offset(slot); at != 0 {
		return string(table.ByteVector(table.Pos + flatbuffers.UOffsetT(at)))
	}
	return ""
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

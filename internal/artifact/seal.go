package artifact

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"strings"
)

// Every artifact holds a checksum of its key and its other bytes. Parquet files carry it in their
// footer's metadata, so that they stay Parquet; all others end with it.
const (
	sealMark   = "forewarn-crc32c:"
	sealDigits = 8
	blankSeal  = sealMark + "00000000"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func isParquet(key Key) bool { return strings.HasSuffix(string(key), ".parquet") }

func checksum(key Key, before, after []byte) []byte {
	sum := crc32.Checksum([]byte(key), castagnoli)
	return fmt.Appendf(nil, "%08x", crc32.Update(crc32.Update(sum, castagnoli, before), castagnoli, after))
}

func seal(key Key, data []byte) []byte {
	if !isParquet(key) {
		data = append(data[:len(data):len(data)], "\n"+blankSeal...)
	}
	digits := bytes.LastIndex(data, []byte(sealMark)) + len(sealMark)
	copy(data[digits:], checksum(key, data[:digits], data[digits+sealDigits:]))
	return data
}

func unseal(key Key, data []byte) (content []byte, intact bool) {
	mark := bytes.LastIndex(data, []byte(sealMark))
	digits, end := mark+len(sealMark), mark+len(blankSeal)
	if mark < 1 || end > len(data) || !bytes.Equal(data[digits:end], checksum(key, data[:digits], data[end:])) {
		return nil, false
	}
	if isParquet(key) {
		return data, true
	}
	return data[:mark-1], true
}

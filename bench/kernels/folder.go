package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/forewarn/forewarn/bench/must"
	"github.com/forewarn/forewarn/internal/feature"
)

// folder holds JSON, and arrays as they lie in memory, which numpy reads as they are.
type folder string

type element interface {
	float32 | float64 | uint8 | bool
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) sub(name string) folder { return folder(f.path(name)) }

func (f folder) write(name string, data []byte) {
	must.Do(os.MkdirAll(string(f), 0o700))
	must.Do(os.WriteFile(f.path(name), data, 0o600))
}

func (f folder) writeJSON(name string, value any) { f.write(name, must.Get(json.Marshal(value))) }

func readJSON[T any](f folder, name string) (value T) {
	must.Do(json.Unmarshal(must.Get(os.ReadFile(f.path(name))), &value))
	return value
}

func writeArray[T element](f folder, name string, values []T) {
	f.write(name, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0]))))
}

// readArray makes no copy, which would count in the peak of memory.
func readArray[T element](f folder, name string) []T {
	data := must.Get(os.ReadFile(f.path(name)))
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/int(unsafe.Sizeof(*new(T))))
}

func (f folder) writeMatrix(name string, matrix feature.Matrix) {
	f.writeJSON(name+".names", matrix.Names)
	writeArray(f, name+".f32", slices.Concat(matrix.Columns...))
}

func (f folder) readMatrix(name string) [][]float32 {
	values := readArray[float32](f, name+".f32")
	return slices.Collect(slices.Chunk(values, len(values)/len(readJSON[[]string](f, name+".names"))))
}

package activities

import (
	"context"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/forewarn/forewarn"
	"github.com/forewarn/forewarn/internal/artifact"
)

// courier carries jobs, models and final figures between workers that share no store. They go
// through Temporal, in parts that fit its payloads; nothing else can be sent.
type courier struct{ *Env }

const partSize = 1 << 20

var parcelParts = artifact.Kind("parts.bin")

// Parcel is one part of an artifact on its way. Key is the artifact's and Count its number of parts.
type Parcel struct {
	Done
	Version string
	Index   int
	Data    []byte
}

func shippable(key artifact.Key) (artifact.Kind, error) {
	for _, kind := range []artifact.Kind{jobs.Kind, handovers.Kind, releases.Kind} {
		if kind.Holds(key) {
			return kind, nil
		}
	}
	return "", public(Permanent, "only studies, models and final figures pass between workers")
}

// send returns part Index of the artifact Scope.
func (c courier) send(ctx context.Context, task Task) (Parcel, error) {
	if _, err := shippable(task.Scope); err != nil {
		return Parcel{}, err
	}
	data, err := c.store.Get(ctx, task.Scope)
	if err != nil {
		return Parcel{}, err
	}
	parts := slices.Collect(slices.Chunk(zstd.EncodeTo(nil, data), partSize))
	return Parcel{Key: task.Scope, Count: len(parts), Version: forewarn.Version(), Index: task.Index, Data: parts[task.Index]}, nil
}

// receive stores a part and, with the last one, the whole artifact.
func (c courier) receive(ctx context.Context, parcel Parcel) (Done, error) {
	kind, err := shippable(parcel.Key)
	if err != nil {
		return Done{}, err
	}
	if err := checkVersion(parcel.Version); err != nil {
		return Done{}, err
	}
	if parcel.Index < parcel.Count-1 {
		return Done{}, c.store.Put(ctx, parcelParts.Name(parcel.Key, parcel.Index), parcel.Data)
	}
	var packed []byte
	for index := range parcel.Index {
		part, err := c.store.Get(ctx, parcelParts.Name(parcel.Key, index))
		if err != nil {
			return Done{}, err
		}
		packed = append(packed, part...)
	}
	data, err := zstd.DecodeTo(nil, append(packed, parcel.Data...))
	if err != nil || kind.Name(data) != parcel.Key {
		return Done{}, public(Stale, "%s arrived damaged", parcel.Key)
	}
	return Done{}, c.store.Put(ctx, parcel.Key, data)
}

package artifact

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"strings"
)

// Of is a kind of artifact that holds a T: as JSON if the kind ends in .json, otherwise as gob.
// Gob is compact and keeps any bytes of an id, but forgets a pointer to a zero.
type Of[T any] struct{ Kind }

func (k Of[T]) isJSON() bool { return strings.HasSuffix(string(k.Kind), ".json") }

// Encode gives the bytes that stand for value.
func (k Of[T]) Encode(value *T) ([]byte, error) {
	if k.isJSON() {
		return json.Marshal(value)
	}
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(value)
	return buffer.Bytes(), err
}

// Get reads an artifact of this kind, and refuses a key of any other.
func (k Of[T]) Get(ctx context.Context, store *Store, key Key) (*T, error) {
	if !k.Holds(key) {
		return nil, fmt.Errorf("%q is not a key of %s", key, k.Kind)
	}
	data, err := store.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if k.isJSON() {
		err = json.Unmarshal(data, value)
	} else {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(value)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", key, err)
	}
	return value, nil
}

// Put writes an artifact of this kind.
func (k Of[T]) Put(ctx context.Context, store *Store, key Key, value *T) error {
	data, err := k.Encode(value)
	if err != nil {
		return err
	}
	return store.Put(ctx, key, data)
}

// Add writes an artifact that is named by its own content.
func (k Of[T]) Add(ctx context.Context, store *Store, value *T) (Key, error) {
	data, err := k.Encode(value)
	if err != nil {
		return "", err
	}
	return store.Add(ctx, k.Kind, data)
}

// Ensure is Store.Ensure for a value.
func (k Of[T]) Ensure(ctx context.Context, store *Store, key Key, produce func() (*T, error)) (computed bool, err error) {
	return store.Ensure(ctx, key, func() ([]byte, error) {
		value, err := produce()
		if err != nil {
			return nil, err
		}
		return k.Encode(value)
	})
}

// Obtain is Ensure and then Get, so that a value is the same whether it is new or was stored.
func (k Of[T]) Obtain(ctx context.Context, store *Store, key Key, produce func() (*T, error)) (*T, error) {
	if value, err := k.Get(ctx, store, key); !IsLost(err) {
		return value, err
	}
	if _, err := k.Ensure(ctx, store, key, produce); err != nil {
		return nil, err
	}
	return k.Get(ctx, store, key)
}

// Add writes bytes under a name that is made from them.
func (s *Store) Add(ctx context.Context, kind Kind, data []byte) (Key, error) {
	key := kind.Name(data)
	_, err := s.Ensure(ctx, key, func() ([]byte, error) { return data, nil })
	return key, err
}

package artifact

import (
	"context"
	"errors"
	"fmt"

	"github.com/forewarn/forewarn/internal/blob"
)

// Store holds artifacts.
type Store struct {
	objects blob.Store
	uses    uses
}

// NewStore keeps artifacts among the given objects.
func NewStore(objects blob.Store) *Store { return &Store{objects: objects} }

// LostError says that an artifact is missing or damaged. Running its maker again mends that.
type LostError struct {
	Key     Key
	Damaged bool
}

func (e *LostError) Error() string {
	if e.Damaged {
		return fmt.Sprintf("%s in the store is damaged", e.Key)
	}
	return fmt.Sprintf("%s is not in the store", e.Key)
}

// IsLost reports whether err is, or wraps, a LostError.
func IsLost(err error) bool {
	var lost *LostError
	return errors.As(err, &lost)
}

// Get reads and checks an artifact.
func (s *Store) Get(ctx context.Context, key Key) ([]byte, error) {
	data, err := s.objects.Get(ctx, string(key))
	if errors.Is(err, blob.ErrNotFound) {
		return nil, &LostError{Key: key}
	} else if err != nil {
		return nil, err
	}
	content, intact := unseal(key, data)
	if !intact {
		return nil, &LostError{Key: key, Damaged: true}
	}
	s.uses.note(key)
	return content, nil
}

// Put writes an artifact, whole or not at all.
func (s *Store) Put(ctx context.Context, key Key, data []byte) error {
	return s.objects.Put(ctx, string(key), seal(key, data))
}

// Delete removes an artifact, if it is there.
func (s *Store) Delete(ctx context.Context, key Key) error { return s.objects.Delete(ctx, string(key)) }

// Has reports whether an artifact is there and intact.
func (s *Store) Has(ctx context.Context, key Key) (bool, error) {
	_, err := s.Get(ctx, key)
	if IsLost(err) {
		return false, nil
	}
	return err == nil, err
}

// Ensure makes an artifact unless an intact one exists, and reports whether it had to.
func (s *Store) Ensure(ctx context.Context, key Key, produce func() ([]byte, error)) (computed bool, err error) {
	if has, err := s.Has(ctx, key); has || err != nil {
		return false, err
	}
	data, err := produce()
	if err != nil {
		return false, err
	}
	return true, s.Put(ctx, key, data)
}

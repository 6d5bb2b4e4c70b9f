package blob_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/parallel"
)

func TestInputsFindFoldersAndSingleFiles(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		var in blob.Inputs
		fill(t, location, "data/b", "data/a/1", "data/a.x", "data/.done", "data/.git/HEAD", "data2/c", "same/same")
		for below, want := range map[string][]string{
			"/data": {".done", "a.x", "a/1", "b"}, "/data/": {".done", "a.x", "a/1", "b"}, "/data/a": {"1"}, "/data/b": {"b"}, "/same": {"same"}, "/same/same": {"same"},
		} {
			objects := list(t, in, location+below)
			checkKeys(t, objects, want...)
			contents, err := in.ReadAll(t.Context(), location+below, objects)
			check(t, err)
			for i, object := range objects {
				if !bytes.HasSuffix(contents[i], []byte("/"+object.Key)) || int64(len(contents[i])) != object.Size || object.Modified.IsZero() {
					t.Errorf("%s: %+v holds %q", below, object, contents[i])
				}
			}
		}
		_, err := in.List(t.Context(), location+"/dat")
		checkInputFault(t, err, "no such")
	})
}

func TestContentMatchesTheBytes(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		var in blob.Inputs
		for _, size := range []int{0, 1, 256 << 10, 1 << 20, 14<<20 + 17} {
			data := noise(1, size)
			check(t, fill(t, location).Put(t.Context(), "file", data))
			objects := list(t, in, location+"/file")
			content, err := in.Open(t.Context(), location+"/file", objects[0])
			check(t, err)
			check(t, parallel.Limit(t.Context(), 40, 4, func(i int) error {
				random := rand.New(rand.NewPCG(uint64(i), 0))
				offset, length := random.Int64N(int64(size)+10), 1+random.IntN(600_000)
				got, want := make([]byte, length), make([]byte, length)
				n, err := content.ReadAt(got, offset)
				if wantN, wantErr := bytes.NewReader(data).ReadAt(want, offset); n != wantN || !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
					return fmt.Errorf("%d bytes at %d of %d: got %d, %w", length, offset, size, n, err)
				}
				return nil
			}))
			streamed, err := io.ReadAll(content)
			check(t, errors.Join(err, content.Close()))
			whole, err := in.ReadAll(t.Context(), location+"/file", objects)
			if check(t, err); !bytes.Equal(streamed, data) || !bytes.Equal(whole[0], data) {
				t.Errorf("a file of %d bytes was read wrongly", size)
			}
		}
	})
}

func TestInputsNoticeEveryChange(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		var in blob.Inputs
		store := fill(t, location)
		for _, size := range []int{10, 256 << 10} {
			for _, after := range [][]byte{noise(2, size), noise(1, size+1), noise(1, size-1), nil} {
				check(t, store.Put(t.Context(), "file", noise(1, size)))
				objects := list(t, in, location)
				if after == nil {
					check(t, store.Delete(t.Context(), "file"))
				} else {
					check(t, store.Put(t.Context(), "file", after))
				}
				_, err := in.ReadAll(t.Context(), location, objects)
				checkIs(t, err, blob.ErrChanged)
				_, err = in.Open(t.Context(), location, objects[0])
				checkIs(t, err, blob.ErrChanged)
			}
		}
	})
}

func TestChangeDuringAReadIsNoticed(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		var in blob.Inputs
		store := fill(t, location)
		check(t, store.Put(t.Context(), "file", noise(1, 3<<20)))
		before := list(t, in, location)[0]
		content, err := in.Open(t.Context(), location, before)
		check(t, err)
		defer func() { check(t, content.Close()) }()
		_, err = content.Read(make([]byte, 10))
		check(t, err)

		if blob.IsS3(location) {
			check(t, store.Put(t.Context(), "file", noise(2, 3<<20)))
		} else { // in place, at the same size and time
			check(t, os.WriteFile(filepath.Join(location, "file"), noise(2, 3<<20), 0o600))
			check(t, os.Chtimes(filepath.Join(location, "file"), before.Modified, before.Modified))
		}
		_, err = io.ReadAll(content)
		if checkIs(t, err, blob.ErrChanged); list(t, in, location)[0].Version == before.Version {
			t.Error("the version stayed")
		}
	})
}

func TestAllowStopsAtTheBoundary(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, location string) {
		fill(t, location, "ward/a", "ward/sub/b", "ward2/c")
		other := list(t, blob.Inputs{}, location+"/ward2")
		for _, allowed := range []string{"/ward", "/ward/"} {
			in := blob.Inputs{Allow: []string{"elsewhere", location + allowed}}
			checkKeys(t, list(t, in, location+"/ward"), "a", "sub/b")
			checkKeys(t, list(t, in, location+"/ward/sub/b"), "b")
			for _, outside := range []string{"", "/ward2", "/absent"} {
				_, err := in.List(t.Context(), location+outside)
				checkInputFault(t, err, "--allow")
			}
			_, err := in.List(t.Context(), location+"/ward/../ward2")
			checkInputFault(t, err, "")
			_, err = in.ReadAll(t.Context(), location+"/ward2", other)
			checkInputFault(t, err, "--allow")
			climbing := other[0]
			climbing.Key = "../ward2/c"
			if _, err = in.Open(t.Context(), location+"/ward", climbing); !blob.IsPermanent(err) {
				t.Errorf("a key with .. gave %v", err)
			}
		}
	})
}

func TestLinks(t *testing.T) {
	root := t.TempDir()
	fill(t, root, "ward/a", "other/b")
	ward := filepath.Join(root, "ward")
	link(t, "a", ward, "twin")
	link(t, ".", ward, "loop")
	link(t, "absent", ward, ".#editor-lock")
	link(t, "ward", root, "alias")
	guarded := blob.Inputs{Allow: []string{filepath.Join(root, "alias")}}
	checkKeys(t, list(t, guarded, ward), "a", "twin")

	link(t, "../other", ward, "out")
	objects := list(t, blob.Inputs{}, ward)
	checkKeys(t, objects, "a", "out/b", "twin")
	_, err := guarded.List(t.Context(), ward)
	checkInputFault(t, err, "--allow")
	_, err = guarded.ReadAll(t.Context(), ward, objects)
	checkInputFault(t, err, "--allow")

	link(t, "absent", ward, "broken")
	_, err = blob.Inputs{}.List(t.Context(), ward)
	checkInputFault(t, err, "broken: this link cannot be followed")
	_, err = blob.Inputs{}.List(t.Context(), os.DevNull)
	checkInputFault(t, err, "device")
}

func BenchmarkManySmallFiles(b *testing.B) {
	var in blob.Inputs
	dir, data := b.TempDir(), noise(1, 6500)
	for i := range 20_000 {
		check(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), data, 0o600))
	}
	objects := list(b, in, dir)
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			list(b, in, dir)
		}
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			_, err := in.ReadAll(b.Context(), dir, objects)
			check(b, err)
		}
	})
}

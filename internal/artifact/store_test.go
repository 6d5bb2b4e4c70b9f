package artifact

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/blob"
	"github.com/forewarn/forewarn/internal/seeded"
)

func newStore(t testing.TB) (*Store, string) {
	dir := t.TempDir()
	objects, err := blob.Open(t.Context(), dir, blob.Options{})
	require.NoError(t, err)
	return NewStore(objects), dir
}

func TestNamesDependOnEveryInputAndItsBounds(t *testing.T) {
	kind := Kind("things.bin")
	names := []Key{
		kind.Name(), kind.Name("ab"), kind.Name("a", "b"), kind.Name([]byte("a"), []byte("b")), kind.Name([]byte("ab")),
		kind.Name(1), kind.Name("1"), Kind("others.bin").Name(1),
	}
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(names))), len(names))
	require.True(t, kind.Holds(kind.Name(1)))
	for _, foreign := range []Key{Kind("others.bin").Name(1), "things/../others/00.bin", ""} {
		require.False(t, kind.Holds(foreign), foreign)
	}
}

func TestKeptNamesOutliveUpgrades(t *testing.T) {
	// printf '"x"\n' | sha256sum
	require.Equal(t, Key("kept/things/79143be1c39888914af45faefd878a0c.json"), Kind("kept/things.json").Name("x"))
}

func TestAnyDamageIsNoticedAndMended(t *testing.T) {
	store, dir := newStore(t)
	table := Columns[float64]{Names: []string{"x"}, Values: [][]float64{{1, 2}}}
	for key, produce := range map[Key]func() ([]byte, error){
		Kind("a.bin").Name():     func() ([]byte, error) { return []byte("holds " + blankSeal + " itself"), nil },
		Kind("b.parquet").Name(): table.Encode,
	} {
		computed, err := store.Ensure(t.Context(), key, produce)
		require.NoError(t, err)
		require.True(t, computed)
		path := filepath.Join(dir, string(key))
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		for i := range whole {
			flipped := slices.Clone(whole)
			flipped[i] ^= 4
			for _, damaged := range [][]byte{flipped, whole[:i]} {
				_, intact := unseal(key, damaged)
				require.False(t, intact, "byte %d of %s", i, key)
			}
		}
		_, intact := unseal("other/"+key, whole)
		require.False(t, intact, "under another key")

		require.NoError(t, os.WriteFile(path, whole[:len(whole)/2], 0o600))
		for _, want := range []bool{true, false} {
			computed, err = store.Ensure(t.Context(), key, produce)
			require.NoError(t, err)
			require.Equal(t, want, computed)
		}
	}
}

func TestColumnsKeepTheirOrderAndBits(t *testing.T) {
	store, dir := newStore(t)
	long := make([]float32, 200_000)
	for i := range long {
		long[i] = math.Float32frombits(uint32(seeded.Next(1, uint64(i))) >> 2) // does not compress
	}
	gaps := slices.Repeat([]float32{float32(math.NaN()), float32(math.Inf(-1))}, len(long)/2)
	var loaded Columns[float32]
	for i, table := range []Columns[float32]{
		{[]string{"z", "a.b, c"}, [][]float32{long, gaps}},
		{[]string{"short"}, [][]float32{{3}}},
		{[]string{"empty"}, [][]float32{{}}},
		{},
	} {
		key := Kind("tables.parquet").Name(i)
		_, err := store.Ensure(t.Context(), key, table.Encode)
		require.NoError(t, err)
		require.NoError(t, loaded.Load(t.Context(), store, key))
		require.Equal(t, table.Names, loaded.Names)
		for c, column := range table.Values {
			require.True(t, slices.EqualFunc(column, loaded.Values[c], func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }))
		}
	}

	// The library's own row reader is the naive twin, and shows that the seal leaves Parquet whole.
	file, err := os.ReadFile(filepath.Join(dir, string(Kind("tables.parquet").Name(0))))
	require.NoError(t, err)
	rows, err := parquet.Read[struct {
		Z float32 `parquet:"z"`
	}](bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	require.Len(t, rows, len(long))
	require.Equal(t, long[12345], rows[12345].Z)
}

func TestPruneRemovesOnlyOldUnusedArtifacts(t *testing.T) {
	store, dir := newStore(t)
	ctx, longAgo := t.Context(), time.Now().Add(-48*time.Hour)
	unused, used, fresh, kept := Kind("a.bin").Name(1), Kind("a.bin").Name(2), Kind("a.bin").Name(3), Kind("kept/a.json").Name(4)
	hashedStay, hashedLikeOurs := Key("export/"+Digest(1)+".psv"), Key("a/"+Digest(2)+"01234567.bin")
	for _, key := range []Key{unused, used, kept, "notes/mine.txt", hashedStay, hashedLikeOurs} {
		require.NoError(t, store.Put(ctx, key, []byte("x")))
		require.NoError(t, os.Chtimes(filepath.Join(dir, string(key)), longAgo, longAgo))
	}
	require.NoError(t, store.Put(ctx, fresh, []byte("x")))
	_, err := store.Get(ctx, used)
	require.NoError(t, err)
	require.NoError(t, store.RecordUses(ctx))

	for _, dryRun := range []bool{true, false} {
		pruned, err := store.Prune(ctx, time.Now().Add(-time.Hour), dryRun)
		require.NoError(t, err)
		require.Equal(t, 1, pruned.Removed)
	}
	for key, want := range map[Key]bool{unused: false, used: true, fresh: true, kept: true, "notes/mine.txt": true, hashedStay: true, hashedLikeOurs: true} {
		has, err := store.Has(ctx, key)
		require.NoError(t, err)
		require.Equal(t, want, has, key)
	}
}

func BenchmarkColumns(b *testing.B) {
	var table Columns[float32]
	for c := range 48 {
		column := make([]float32, 40_000)
		for i := range column {
			column[i] = float32(i / (c + 1) * 7919 % 1000)
		}
		table.Names, table.Values = append(table.Names, string(rune('A'+c))), append(table.Values, column)
	}
	data, err := table.Encode()
	require.NoError(b, err)
	b.Run("write", func(b *testing.B) {
		b.SetBytes(48 * 40_000 * 4)
		for b.Loop() {
			_, err = table.Encode()
		}
		require.NoError(b, err)
	})
	b.Run("read", func(b *testing.B) {
		b.SetBytes(48 * 40_000 * 4)
		for b.Loop() {
			err = table.decode(data)
		}
		require.NoError(b, err)
	})
}

package sitedata

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/forewarn/forewarn/internal/study"
)

// write leaves time for the file system's clock to tick.
func write(t *testing.T, name string) {
	time.Sleep(20 * time.Millisecond)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
	require.NoError(t, os.WriteFile(name, []byte(time.Now().String()), 0o600))
}

func check(t *testing.T, data string, monitor study.Monitor, earlier Earlier, now time.Time) (Delivery, *Unfinished) {
	found, unfinished, err := NewStorage(study.Access{}, nil).CheckArrival(t.Context(), &study.Site{Data: data}, nil, monitor, earlier, now)
	require.NoError(t, err)
	return found, unfinished
}

func arrival(t *testing.T, data string, monitor study.Monitor, listing string, now time.Time) *Unfinished {
	_, unfinished := check(t, data, monitor, Earlier{Listing: listing}, now)
	return unfinished
}

func TestAMarkerMustBeThereAndLast(t *testing.T) {
	for _, marker := range []string{"_SUCCESS", ".done"} {
		for _, data := range []string{"", "export.csv"} {
			folder, monitor := t.TempDir(), study.Monitor{Marker: marker}
			file, location := filepath.Join(folder, "export.csv"), filepath.Join(folder, data)
			write(t, file)
			require.Contains(t, arrival(t, location, monitor, "", time.Now()).Reason, "is not there")
			write(t, filepath.Join(folder, marker))
			require.Nil(t, arrival(t, location, monitor, "", time.Now()))
			write(t, file)
			require.Contains(t, arrival(t, location, monitor, "", time.Now()).Reason, "newer than the marker")
		}
	}
}

func TestDataSettlesByAgeOrByLyingStill(t *testing.T) {
	folder, monitor := t.TempDir(), study.Monitor{Settle: time.Hour}
	write(t, filepath.Join(folder, "a.psv"))
	require.Nil(t, arrival(t, folder, monitor, "", time.Now().Add(2*time.Hour)))
	longAgo := time.Now().Add(-48 * time.Hour)
	require.NoError(t, os.Chtimes(filepath.Join(folder, "a.psv"), longAgo, longAgo))
	require.NotNil(t, arrival(t, folder, monitor, "", time.Now()), "copied just now, with its old time")

	slowClock := time.Now().Add(-24 * time.Hour)
	first := arrival(t, folder, monitor, "", slowClock)
	require.Equal(t, time.Hour, first.Wait)
	require.Nil(t, arrival(t, folder, monitor, first.Listing, slowClock))
	write(t, filepath.Join(folder, "b.psv"))
	require.NotNil(t, arrival(t, folder, monitor, first.Listing, slowClock))
}

func TestARemovalNeedsANewMarkerOrTimeToSettle(t *testing.T) {
	for _, monitor := range []study.Monitor{{Marker: "READY"}, {Settle: time.Hour}} {
		folder, later := t.TempDir(), time.Now().Add(2*time.Hour)
		for _, name := range []string{"a.psv", "b.psv", "READY"} {
			write(t, filepath.Join(folder, name))
		}
		var earlier Earlier
		for range 2 {
			var unfinished *Unfinished
			earlier.Finished, unfinished = check(t, folder, monitor, earlier, later)
			require.Nil(t, unfinished)
		}

		require.NoError(t, os.Remove(filepath.Join(folder, "a.psv")))
		_, unfinished := check(t, folder, monitor, earlier, later)
		require.NotNil(t, unfinished)
		require.Equal(t, monitor.Settle, unfinished.Wait)

		if earlier.Listing = unfinished.Listing; monitor.Marker != "" {
			write(t, filepath.Join(folder, "READY"))
		}
		_, unfinished = check(t, folder, monitor, earlier, later)
		require.Nil(t, unfinished)
	}
}

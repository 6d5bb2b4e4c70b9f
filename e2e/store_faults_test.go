package e2e

import (
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

func TestFaultyS3ChangesNoByte(t *testing.T) {
	t.Parallel()
	server := blobtest.Fake(t)
	proxy := blobtest.NewProxy(t, server, blobtest.Rough(1))
	d := twoHospitals(t).with(proxy.Env()...)
	d.study(sitesIn(d.upload(server, "north", "south")))
	d.run("--store", server.Bucket(t)).equals(unbroken(t))
	if counts := proxy.Counts(); min(counts.Errors, counts.Throttles, counts.Stalls, counts.Cuts) == 0 {
		t.Errorf("the run did not meet every kind of fault: %+v", counts)
	}
}

func flipBit(text string) string {
	data := []byte(text)
	data[len(data)/2] ^= 4
	return string(data)
}

func TestDamagedArtifactIsMadeAgain(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t, settings{"sites": "[{name: north, data: north}, {name: south, data: south.zip}]", "shard_size": "150"})
	d.pack("south")
	d.run()

	table := d.artifacts("hours")[0]
	intact := d.read(table)
	d.edit(table, flipBit)
	out := d.run()
	out.equals(unbroken(t))
	equal(t, "the shards parsed again", out.stages()["parse"].Computed, 1)
	equal(t, "the table being whole again", d.read(table) == intact, true)

	random := rand.New(rand.NewPCG(1, 2))
	for _, share := range []float64{0.2, 0.5, 1} {
		for _, name := range d.list(defaultStore) {
			if name = defaultStore + "/" + name; random.Float64() >= share || len(d.read(name)) == 0 {
				continue
			}
			switch random.IntN(3) {
			case 0:
				d.edit(name, flipBit)
			case 1:
				d.edit(name, func(text string) string { return text[:len(text)/3] })
			default:
				d.remove(name)
			}
		}
		d.run().equals(unbroken(t))
	}
}

func TestStoreEmptiedDuringARunChangesNoByte(t *testing.T) {
	t.Parallel()
	d, hold := heldHospitals(t)
	run := d.start(runArguments()...)
	run.awaitHold(hold)
	must(t, os.Rename(d.path(defaultStore), d.path("lost")))
	hold.release()
	run.expect(done)
	d.output("out").equals(unbroken(t))
}

func TestFileCorrectedDuringARunIsReadAgain(t *testing.T) {
	t.Parallel()
	var (
		server    = blobtest.Fake(t)
		d, file   = twoHospitals(t), "south/" + calmStay(stays(south, 0, siteStays))
		corrected = d.read(file)
		correct   sync.Once
	)
	d.setCell(file, 2, "HR", "199")
	bucket := d.upload(server, "north", "south")
	d.study(sitesIn(bucket))
	front := intercept(t, server, func(request *http.Request, forward func()) {
		if strings.HasSuffix(request.URL.Path, file) {
			correct.Do(func() {
				if err := put(request.Context(), server.Client(), bucket, file, corrected); err != nil {
					t.Error(err)
				}
			})
		}
		forward()
	})
	d.with(front.Env()...).run().equals(unbroken(t))
}

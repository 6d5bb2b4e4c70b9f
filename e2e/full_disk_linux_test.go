package e2e

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

// mountSmallDisk puts a file system of 32 MB at the folder disk. Only root may.
func (d *desk) mountSmallDisk() {
	d.Helper()
	must(d, os.Mkdir(d.path("disk"), 0o700))
	if err := syscall.Mount("tmpfs", d.path("disk"), "tmpfs", 0, "size=32m,mode=700"); err != nil {
		d.Skipf("cannot mount a small disk: %v", err)
	}
	d.Cleanup(func() { must(d, syscall.Unmount(d.path("disk"), syscall.MNT_DETACH)) })
}

// fillDisk writes disk/ballast, so that only room bytes are left.
func (d *desk) fillDisk(room int64) {
	d.Helper()
	if err := os.WriteFile(d.path("disk/ballast"), make([]byte, 33<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.Fatalf("filling the disk gave %v", err)
	}
	ballast, err := os.Stat(d.path("disk/ballast"))
	must(d, err)
	must(d, os.Truncate(d.path("disk/ballast"), ballast.Size()-room))
}

func TestFullDiskSpoilsNoArtifact(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags []string
		room  int64
	}{
		"store":    {[]string{"--store", "disk/store"}, 2 << 20},
		"database": {[]string{"--state", "disk/state", "--store", "store"}, 2 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := twoHospitals(t)
			d.mountSmallDisk()
			d.fillDisk(c.room)
			d.mentions(d.start(runArguments(c.flags...)...).expect(failed).message(), "disk is full")
			equal(t, "the output's presence", d.exists("out"), false)
			d.remove("disk/ballast")
			d.run(c.flags...).equals(unbroken(t))
		})
	}
}

func TestFullDiskLeavesTheEarlierOutput(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 150))
	d.mountSmallDisk()
	d.succeed("run", "study.yaml", "--out", "disk/out")
	earlier := d.output("disk/out")
	d.deliver("ward", stays(north, 150, 20))
	d.fillDisk(32 << 10)
	d.mentions(d.start("run", "study.yaml", "--out", "disk/out").expect(failed).message(), "disk is full")
	d.output("disk/out").equals(earlier)
}

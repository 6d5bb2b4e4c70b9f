package e2e

import (
	"fmt"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// randomID sorts a stay anywhere among the others.
func randomID(id string) string { return fmt.Sprintf("%s%016x", idMark, seeded.Hash(0, id)) }

func withRandomIDs(cohort *icu.Cohort) *icu.Cohort {
	for i := range cohort.Stays {
		cohort.Stays[i].ID = randomID(cohort.Stays[i].ID)
	}
	return cohort
}

func TestDropDisturbsFewShards(t *testing.T) {
	t.Parallel()
	const old, added, shardSize = 600, 15, 50
	d := oneWard(t, withRandomIDs(stays(north, 0, old)), settings{"shard_size": fmt.Sprint(shardSize)})
	equal(t, "the shards of a cold run", d.run().stages()["parse"].Computed, old/shardSize)
	d.deliver("ward", withRandomIDs(stays(north, old, added)))
	out := d.run()
	equal(t, "the shards parsed after the drop", out.stages()["parse"].Computed, 1)
	out.equals(d.run("--state", "cold"))
}

func TestDropIntoATableDisturbsFewShards(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.study(rulesOnly, sitesOf("{name: ward, data: table.csv}"), settings{"shard_size": "30"})
	d.write("table.csv", hourlyTable(withRandomIDs(stays(north, 0, 360))))
	cold := d.run().stages()["parse"].Computed
	d.write("table.csv", hourlyTable(withRandomIDs(stays(north, 0, 369))))
	out := d.run()
	if again := out.stages()["parse"].Computed; again == 0 || 10*again > cold {
		t.Errorf("%d shards were parsed after the drop and %d from cold", again, cold)
	}
	out.equals(d.run("--state", "cold"))
}

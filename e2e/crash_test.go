package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"
)

// quickRecovery has a dead worker's tasks handed on after seconds.
var quickRecovery = settings{"heartbeat_timeout": "3s"}

func TestInterruptedRunResumes(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*process){
		"SIGKILL": func(p *process) {
			p.kill()
			p.desk.awaitStatus("interrupted")
		},
		"Ctrl-C": func(p *process) { p.desk.mentions(p.signal(os.Interrupt).expect(failed).message(), "same command") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, hold := heldHospitals(t)
			first := d.start(runArguments()...)
			first.awaitHold(hold)
			interrupt(first)
			equal(t, "the output's presence", d.exists("out"), false)
			parsed := len(d.artifacts("summaries"))

			hold.release()
			out := d.run()
			out.equals(unbroken(t))
			equal(t, "the shards reused", out.stages()["parse"].Reused, parsed)
		})
	}
}

const killsPerStudy = 4

func TestRandomKillsChangeNoByte(t *testing.T) {
	t.Parallel()
	want := unbroken(t)
	wanted, kills := int(envNumber(t, "FOREWARN_KILLS", 7)), map[string]int{}
	for round, total := 0, 0; total < wanted && !t.Failed(); round++ {
		t.Run(fmt.Sprint("study ", round), func(t *testing.T) {
			d := twoHospitals(t, quickRecovery)
			random := rand.New(rand.NewPCG(2019, uint64(round)))
			roles := map[string]func() *process{"lone run": func() *process { return d.start(runArguments()...) }}
			order := []string{"lone run"}
			if round%3 != 1 {
				order, roles = []string{"server", "worker", "client"}, map[string]func() *process{
					"server": d.startServer,
					"worker": func() *process { return d.startWorker("--task-queue", "work") },
					"client": func() *process { return d.start(runArguments("--task-queue", "work")...) },
				}
			}
			living, client := map[string]*process{}, order[len(order)-1]
			for _, role := range order {
				living[role] = roles[role]()
			}
			first := random.IntN(len(order))
			for i, moment := range moments(random, len(order) > 1) {
				d.await("the moment to kill", func() bool { return len(d.list(defaultStore)) >= moment || !living[client].running() })
				time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond))))
				if victim := order[(first+i)%len(order)]; living[client].running() && living[victim].kill() {
					kills[victim], total = kills[victim]+1, total+1
					living[victim] = roles[victim]()
				}
			}
			living[client].expect(done)
			d.output("out").equals(want)
		})
	}
	t.Logf("killed: %v", kills)
}

// moments are counts of artifacts in the store, which spread kills over a run on any machine.
// A lone run may die before it has done anything; a client must first have reached its server.
func moments(random *rand.Rand, afterStart bool) []int {
	counts := make([]int, killsPerStudy)
	for i := range counts {
		if counts[i] = random.IntN(unbrokenRun.artifacts+10) - 10; afterStart {
			counts[i] = max(counts[i], 1)
		}
	}
	slices.Sort(counts)
	return counts
}

func TestRunOutlivesARestartOfTemporal(t *testing.T) {
	t.Parallel()
	d, hold := heldHospitals(t, quickRecovery)
	server := d.startServer()
	d.startWorker("--task-queue", "work")
	client := d.start(runArguments("--task-queue", "work")...)
	client.awaitHold(hold)
	server.signal(syscall.SIGTERM).expect(done)
	hold.release()
	d.startServer()
	client.expect(done)
	d.output("out").equals(unbroken(t))
}

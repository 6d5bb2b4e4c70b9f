package gbdt

import "sync/atomic"

// team runs loops on several goroutines. A tree takes about a hundred loops of well under a
// millisecond, and waking a thread for each would cost as much as it saves, so helpers stay awake
// for a moment between loops, and the caller never waits for one that has not begun.
type team struct {
	current atomic.Pointer[loop]
	wake    []chan struct{} // by helper
}

type loop struct {
	step       func(worker, i int)
	n          int64
	next, done atomic.Int64
	finished   chan struct{}
}

// patience is how often a goroutine looks for news before it sleeps: some tens of microseconds.
const patience = 100_000

// newTeam starts size−1 helpers; the caller is worker 0. Call stop when done.
func newTeam(size int) *team {
	t := &team{}
	for worker := 1; worker < size; worker++ {
		wake := make(chan struct{}, 1)
		t.wake = append(t.wake, wake)
		go t.help(worker, wake)
	}
	return t
}

func (t *team) help(worker int, wake <-chan struct{}) {
	var last *loop
	for range wake {
		for idle := 0; idle < patience; idle++ {
			if l := t.current.Load(); l != last {
				l.work(worker)
				last, idle = l, 0
			}
		}
	}
}

func (l *loop) work(worker int) {
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		l.step(worker, int(i))
		if l.done.Add(1) == l.n {
			close(l.finished)
		}
	}
}

// run calls step for 0 … n−1 and returns when all calls have.
func (t *team) run(n int, step func(worker, i int)) {
	l := &loop{step: step, n: int64(n), finished: make(chan struct{})}
	t.current.Store(l)
	for _, wake := range t.wake {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	l.work(0)
	for range patience {
		if l.done.Load() == l.n {
			return
		}
	}
	<-l.finished
}

func (t *team) stop() {
	for _, wake := range t.wake {
		close(wake)
	}
}

package blobtest

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
	"time"
)

// Faults are the shares of requests that a proxy spoils in each way.
type Faults struct {
	Seed      uint64
	Errors    float64       // answered with 500
	Throttles float64       // answered with 503 SlowDown
	Stalls    float64       // carried out, but the answer stops half-way until the client gives up
	Cuts      float64       // carried out, but the connection closes half-way through the answer
	Delay     time.Duration // added to every request
}

// Rough spoils about one request in five.
func Rough(seed uint64) Faults {
	return Faults{Seed: seed, Errors: 0.1, Throttles: 0.05, Stalls: 0.005, Cuts: 0.05}
}

// Counts say what a proxy has done.
type Counts struct{ Requests, Errors, Throttles, Stalls, Cuts int }

// Proxy is a Server that passes requests on to another, with faults.
type Proxy struct {
	Server
	faults  Faults
	forward *httputil.ReverseProxy
	mutex   sync.Mutex
	random  *rand.Rand
	counts  Counts
}

// NewProxy stands in front of target until the test ends. The seed fixes the sequence of faults;
// which request meets which depends on their order of arrival.
func NewProxy(t testing.TB, target Server, faults Faults) *Proxy {
	t.Helper()
	address, err := url.Parse(target.URL)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	p := &Proxy{Server: target, faults: faults, random: rand.New(rand.NewPCG(faults.Seed, 0))}
	p.forward = httputil.NewSingleHostReverseProxy(address) // it keeps the Host, which is signed
	p.forward.Transport = transport
	p.forward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { Refuse(w, http.StatusBadGateway, "BadGateway") }
	p.URL = Serve(t, http.HandlerFunc(p.serve)).URL
	return p
}

// Counts returns the counts so far.
func (p *Proxy) Counts() Counts {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.counts
}

type fate int

const (
	fail fate = iota
	throttle
	stall
	cut
	pass
)

func (p *Proxy) draw() fate {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.counts.Requests++
	counts := [...]*int{fail: &p.counts.Errors, throttle: &p.counts.Throttles, stall: &p.counts.Stalls, cut: &p.counts.Cuts}
	drawn := p.random.Float64()
	for i, share := range [...]float64{fail: p.faults.Errors, throttle: p.faults.Throttles, stall: p.faults.Stalls, cut: p.faults.Cuts} {
		if drawn -= share; drawn < 0 {
			*counts[i]++
			return fate(i)
		}
	}
	return pass
}

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	time.Sleep(p.faults.Delay)
	switch fate := p.draw(); fate {
	case pass:
		p.forward.ServeHTTP(w, request)
	case fail:
		Refuse(w, http.StatusInternalServerError, "InternalError")
	case throttle:
		Refuse(w, http.StatusServiceUnavailable, "SlowDown")
	case stall, cut:
		p.answerHalf(w, request)
		if fate == stall {
			<-request.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}
}

// answerHalf sends nothing at all of an answer without a body.
func (p *Proxy) answerHalf(w http.ResponseWriter, request *http.Request) {
	answer := httptest.NewRecorder()
	p.forward.ServeHTTP(answer, request)
	if body := answer.Body.Bytes(); len(body) > 0 {
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body[:len(body)/2]) // the client may have left
		_ = http.NewResponseController(w).Flush()
	}
}

// Refuse answers with an S3 error.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>made up by a test</Message></Error>", code)
}

// Package e2e drives the forewarn binary as a user does, on simulated data and on loopback.
//
//	FOREWARN_BIN            a binary to test, in place of building one
//	FOREWARN_KILLS          how many processes the crash test kills
//	FOREWARN_SCALE          shrinks the benchmarks' cohorts, as in 0.01
//	FOREWARN_DATA           the folder of the public data
//	FOREWARN_TEST_S3        a real S3 server; see .ci/services
//	FOREWARN_TEST_TEMPORAL  a real Temporal cluster; see .ci/services
package e2e

import (
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

var program string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "forewarn-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	status := 1
	if program, err = findOrBuild(folder); err != nil {
		log.Print(err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(folder) // a leftover in the temp folder fails nothing
	os.Exit(status)
}

func findOrBuild(folder string) (string, error) {
	if given := os.Getenv("FOREWARN_BIN"); given != "" {
		return filepath.Abs(given)
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", folder, "../cmd/forewarn")
	build.Stderr = os.Stderr
	return filepath.Join(folder, "forewarn"), build.Run()
}

// dependOnBinary keeps `go test` from reusing a cached pass after the program has changed.
// Its cache knows only what a running test has looked at.
var dependOnBinary = sync.OnceFunc(func() {
	for _, root := range []string{os.Getenv("FOREWARN_BIN"), "../version.go", "../go.mod", "../cmd", "../worker", "../workflows", "../activities", "../internal"} {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			_, err := os.Stat(path)
			return err
		})
	}
})

// needEnv skips the test unless the variable is set.
func needEnv(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("set %s to run this", name)
	}
	return value
}

func envNumber(t testing.TB, name string, usual float64) float64 {
	t.Helper()
	if os.Getenv(name) == "" {
		return usual
	}
	value, err := strconv.ParseFloat(os.Getenv(name), 64)
	must(t, err)
	return value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

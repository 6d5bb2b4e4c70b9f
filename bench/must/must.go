// Package must ends the program on any error, since a benchmark has nothing to recover.
package must

import "log"

// Do takes the result of a call that returns only an error.
func Do(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Get returns the value of a call that succeeded.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}

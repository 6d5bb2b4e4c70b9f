package eval

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Number is a figure. NaN, which JSON holds as null, means that it cannot be computed or is
// withheld. An infinity, which only thresholds reach, is the string "-Inf" or "+Inf".
type Number float64

// None is the Number that is not known.
func None() Number { return Number(math.NaN()) }

// Known reports whether n is a finite number.
func (n Number) Known() bool { return !math.IsNaN(float64(n)) && !math.IsInf(float64(n), 0) }

// MarshalJSON keeps every bit of the number.
func (n Number) MarshalJSON() ([]byte, error) {
	switch {
	case n.Known():
		return strconv.AppendFloat(nil, float64(n), 'g', -1, 64), nil
	case math.IsNaN(float64(n)):
		return []byte("null"), nil
	}
	return fmt.Appendf(nil, `"%v"`, float64(n)), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (n *Number) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*n = None()
		return nil
	}
	value, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	*n = Number(value)
	return err
}

// Round makes a value a reported figure: nine decimals, and not known unless it is finite.
func Round(value float64) Number { return rounded(value, 1e9) }

func rounded(value, scale float64) Number {
	switch {
	case !Number(value).Known():
		return None()
	case math.Abs(value) >= 1e6:
		return Number(value)
	}
	return Number(math.Round(value*scale)/scale + 0) // adding 0 turns −0 into 0
}

// Estimate is a figure with its 95% interval. A limit is NaN without resamples, or if there is none.
type Estimate struct {
	Value Number `json:"value"`
	Lo    Number `json:"lo"`
	Hi    Number `json:"hi"`
}

// Plain is an Estimate without an interval.
func Plain(value float64) Estimate { return Estimate{Round(value), None(), None()} }

func unknown() Estimate { return Plain(math.NaN()) }

// HasInterval reports whether both limits are known.
func (e Estimate) HasInterval() bool { return e.Lo.Known() && e.Hi.Known() }

// Threshold is a score from which a row is high. A score equal to it is high.
type Threshold struct {
	Name  string // a rule's score ("5"), a quantile ("q78") or the value itself
	Value float64
}

type storedThreshold struct {
	Name  string `json:"name"`
	Value Number `json:"value"`
}

// MarshalJSON also writes an infinite value.
func (t Threshold) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedThreshold{t.Name, Number(t.Value)})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Threshold) UnmarshalJSON(data []byte) error {
	var stored storedThreshold
	err := json.Unmarshal(data, &stored)
	*t = Threshold{stored.Name, float64(stored.Value)}
	return err
}

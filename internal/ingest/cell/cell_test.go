package cell

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestNumbers(t *testing.T) {
	for _, c := range []struct {
		text  string
		mark  Decimal
		value float64
		kind  Kind
	}{
		{"36.1", Point, 36.1, Number}, {" +36.10\u00a0", Point, 36.1, Number}, {"3.61E+01", EitherMark, 36.1, Number}, {"−2.5", Point, -2.5, Number},
		{"36,1", Point, 36.1, Number}, {"36,1", Comma, 36.1, Number}, {"36.1", SeemsComma, 36.1, Number}, {"0,123", EitherMark, 0.123, Number},
		{"1,234", Point, 1234, Number}, {"1,234", Comma, 1.234, Number}, {"1.234", Comma, 1234, Number}, {"1.234,5", Point, 1234.5, Number},
		{"1,234.5", Comma, 1234.5, Number}, {"1 234,5", Comma, 1234.5, Number}, {"1,234", EitherMark, 0, Ambiguous}, {"7.350", SeemsComma, 0, Ambiguous},
		{"３６．１", Point, 36.1, Number}, {"<0.01", Point, 0.01, Bound}, {">= 0,5", Comma, 0.5, Bound}, {"", Point, 0, Missing}, {"NULL", Point, 0, Missing}, {"#N/A", Comma, 0, Missing},
		{"hemolyzed", Point, 0, Text}, {"0x10", Point, 0, Text}, {"1_0", Point, 0, Text}, {"120/80", Point, 0, Text}, {"1 2", Point, 0, Text}, {"<", Point, 0, Text},
	} {
		if value, kind := c.mark.Parse([]byte(c.text)); kind != c.kind || value != c.value && !math.IsNaN(value) {
			t.Errorf("%q with mark %d: got %v of kind %d", c.text, c.mark, value, kind)
		}
	}
}

func agreeWithStrconv(t *testing.T, text []byte) {
	if got, length := ShortDecimal(text, '.'); length > 0 {
		if want, err := strconv.ParseFloat(string(text[:length]), 64); err != nil || math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%q: got %v, want %v (%v)", text, got, want, err)
		}
	}
}

func TestShortDecimalRoundsAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		agreeWithStrconv(t, strconv.AppendFloat(nil, random.NormFloat64()*math.Pow10(random.IntN(9)), 'f', random.IntN(13), 64))
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"36.1", "-0.", "1.234,5", "<1e9", "123456789012345678"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		agreeWithStrconv(t, text)
		for mark := range SeemsComma + 1 {
			if value, kind := mark.Parse(text); math.IsNaN(value) == (kind == Number || kind == Bound) {
				t.Fatalf("%q gives %v of kind %d", text, value, kind)
			}
		}
	})
}

func TestWidenKeepsTheWrittenDecimal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		narrow := math.Float32frombits(random.Uint32())
		if random.IntN(2) == 0 {
			narrow = float32(float64(random.IntN(2_000_000)-1_000_000) / math.Pow10(random.IntN(6)))
		}
		if want, _ := strconv.ParseFloat(strconv.FormatFloat(float64(narrow), 'g', -1, 32), 64); Widen(narrow) != want && !math.IsNaN(want) {
			t.Fatalf("%v became %v", want, Widen(narrow))
		}
	}
}

func TestIDs(t *testing.T) {
	for text, want := range map[string]string{"007": "7", "7.0": "7", "000": "0", "p007": "p007", "7.10": "7.10", "07a": "07a"} {
		if got := string(ID([]byte(" " + text + " "))); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestTimes(t *testing.T) {
	clock, want := Clock{}, time.Date(2024, 3, 14, 15, 4, 0, 0, time.UTC).UnixMicro()
	for axis, spellings := range map[Axis][]string{
		Wall: {
			"2024-03-14 15:04", "2024-03-14T15:04:00.000", "2024/3/14 15:04:00", "20240314T150400", "14.03.2024 15:04", "3/14/24 3:04 pm", "14/3/2024, 15:04",
			"14 Mar 2024 15:04", "March 14, 2024 at 3:04:00 PM", "14-MAR-24 15:04", "14MAR2024:15:04:00", "Thu, 14 March 2024 15:04", "2024-03-14 15:04:00,0",
		},
		Zoned: {"2024-03-14T15:04Z", "2024-03-14 17:04:00+02:00", "2024-03-14 09:34:00 -0530", "2024-03-14 16:04:00+01", "2024-03-14 15:04:00 UTC", "14/03/2024 16:04 GMT+01:00"},
	} {
		for _, text := range spellings {
			if got, err := clock.Parse([]byte(text)); err != nil || got != (Time{want, axis}) {
				t.Errorf("%q: got %v, %v", text, got, err)
			}
		}
	}
	for text, want := range map[string]error{
		"01/02/2024 10:00": ErrOrder, "2023-02-29 10:00": ErrTime, "2024-03-14 25:00": ErrTime, "2024-03-14 15:04 CST": ErrTime, "15:04": ErrTime, "1e18": ErrRange, "45306.35": ErrSerial,
	} {
		if _, err := clock.Parse([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func agreeWithPackageTime(t *testing.T, text []byte) {
	if got, length := isoPrefix(text); length > 0 {
		if want, err := (&Clock{}).parseSpelt(string(text[:length])); err != nil || want.Micros != got {
			t.Fatalf("%q: got %d, want %d (%v)", text, got, want.Micros, err)
		}
	}
}

func TestTheFastDatesAreThoseOfPackageTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		want := time.UnixMicro(random.Int64N(12e15) - 3e15).UTC()
		if got, length := isoPrefix(want.AppendFormat(nil, "2006-01-02 15:04:05.999999")); length == 0 || got != want.UnixMicro() {
			t.Fatalf("%v became %v", want, time.UnixMicro(got).UTC())
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2024-02-29 23:59:59.5+01:00", "3/14/24 3:04 pm", "20240314T150400Z", "12.5"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		agreeWithPackageTime(t, text)
		if got, err := (&Clock{Unit: time.Hour, Order: DayFirst}).Parse(text); err != nil && got != (Time{}) {
			t.Fatalf("%q gives both %v and %v", text, got, err)
		}
	})
}

package report

import (
	"fmt"
	"math"
	"testing"

	"github.com/forewarn/forewarn/internal/eval"
)

func TestFormats(t *testing.T) {
	for _, test := range []struct{ got, want string }{
		{asRate.text(-0.004), "0.00"},
		{asRate.withSign().text(0.004), "0.00"},
		{asRate.withSign().text(0.256), "+0.26"},
		{asPercent.text(-0.5), "−50%"},
		{asCount.text(12345.6), "12,346"},
		{asReading.text(36.94), "36.9"},
		{asReading.text(100), "100"},
		{asReading.text(99.99), "100"},
		{asReading.text(0.001234), "0.00123"},
		{asRate.text(eval.None()), "–"},
		{asPercent.phrase(complement(eval.Estimate{Value: 0.5, Lo: 0.4, Hi: 1.1})), "50% (−10% to 60%)"},
		{asRate.phrase(scaled(eval.Estimate{Value: 1, Lo: 0, Hi: 2}, -1)), "−1.00 (−2.00 to 0.00)"},
		{asRate.phrase(eval.Plain(1)), "1.00"},
		{scoreText(0.0000123456), "0.00001235"},
		{scoreText(12345), "12345"},
		{scoreText(math.Inf(-1)), "–"},
		{withUnit("pH", ""), "pH"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestEverySystemHasAPenOfItsOwn(t *testing.T) {
	names := []string{"vendor", "news2", "timetable", "random", "always-on"}
	for i := range 30 {
		names = append(names, fmt.Sprint("model", i))
	}
	pens, seen := pensFor(names), map[string]string{}
	for _, name := range names {
		look := fmt.Sprint(pens[name])
		if other, ok := seen[look]; ok {
			t.Errorf("%s looks like %s", name, other)
		}
		seen[look] = name
	}
	if alone := pensFor([]string{"news2"}); fmt.Sprint(alone["news2"]) != fmt.Sprint(pens["news2"]) {
		t.Error("a built-in system's pen depends on the others")
	}
}

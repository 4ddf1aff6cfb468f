package format

import (
	"math"
	"testing"
	"time"
)

func TestWords(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Number(0), "0"}, {Number(999), "999"}, {Number(12400), "12,400"}, {Number(-123), "-123"}, {Number(-1234567), "-1,234,567"},
		{Count(1, "record"), "1 record"}, {Count(0, "record"), "0 records"}, {Count(1000, "record"), "1,000 records"},
		{Compact(0), "0"}, {Compact(0.04), "<0.1"}, {Compact(0.44), "0.4"}, {Compact(7), "7"}, {Compact(9.96), "10"},
		{Compact(999), "999"}, {Compact(999.6), "1.0k"}, {Compact(12400), "12.4k"}, {Compact(99_960), "100k"},
		{Compact(999_600), "1.0M"}, {Compact(-3100), "-3.1k"}, {Compact(int64(math.MaxInt64)), "9.2E"},
		{Duration(-time.Second), "<1s"}, {Duration(119 * time.Second), "119s"}, {Duration(241 * time.Second), "4m"},
		{Duration(6 * time.Hour), "6h"}, {Duration(49 * time.Hour), "2d"},
		{List(nil, 2), ""}, {List([]string{"a"}, 2), "a"}, {List([]string{"a", "b", "c"}, 3), "a, b and c"},
		{List([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

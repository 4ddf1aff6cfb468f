// Package format writes counts, durations, times and lists the one way that
// lagtop shows them, and reads the times and durations that people type.
package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Number gives every digit: "12,400".
func Number[N int | int32 | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	sign := 0
	if n < 0 {
		sign = 1
	}
	for i := len(digits) - 3; i > sign; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count gives a number with its noun, which must take a plain s: "1 record", "12,400 records".
func Count[N int | int32 | int64](n N, noun string) string {
	return Number(n) + " " + noun + Agree(n, "", "s")
}

// Agree picks the words that agree with a count: Agree(n, "has", "have").
func Agree[N int | int32 | int64](n N, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}

// Compact gives a quantity in at most five cells and a sign: "0.4", "880", "12.4k", "1.2M".
// Nothing above zero is shown as zero.
func Compact[N int | int64 | float64](n N) string {
	value := float64(n)
	switch {
	case value < 0:
		return "-" + Compact(-value)
	case value > 0 && value < 0.1:
		return "<0.1"
	case value < 9.95:
		return strconv.FormatFloat(math.Round(value*10)/10, 'f', -1, 64)
	case value < 999.5:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	const units = "kMGTPE"
	unit := 0
	for value /= 1000; value >= 999.5 && unit < len(units)-1; value /= 1000 {
		unit++
	}
	decimals := 1
	if value >= 99.95 {
		decimals = 0
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + units[unit:unit+1]
}

// Duration gives a length of time in one unit, rounded down, and moves to the
// next unit at two of it: "<1s", "90s", "4m", "6h", "3d".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return "<1s"
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/day)
}

// List joins up to limit items and counts the rest: "a, b and c", "a, b and 3 more".
func List(items []string, limit int) string {
	if len(items) > limit {
		return fmt.Sprintf("%s and %s more", strings.Join(items[:limit], ", "), Number(len(items)-limit))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Exact writes a duration as the user would have: "2m30s", "5m".
func Exact(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

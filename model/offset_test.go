package model

import (
	"encoding/json"
	"math"
	"testing"
)

func TestAnOffsetIsUnknownOnlyIfNegative(t *testing.T) {
	for given, want := range map[int64]string{math.MinInt64: "null", -1: "null", 0: "0", 7: "7", math.MaxInt64: "9223372036854775807"} {
		offset := OffsetOf(given)
		encoded, err := json.Marshal(offset)
		if err != nil || string(encoded) != want || offset.Value() != max(0, given) || (offset == Offset{}) != (given < 0) {
			t.Errorf("%d is %s with the value %d, %v", given, encoded, offset.Value(), err)
		}
	}
}

package outlier

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"

	"lagtop/internal/decode"
	"lagtop/internal/decode/registry"
	"lagtop/model"
	"lagtop/model/consumer"
)

func TestOnlyTheOddOnesAreMarked(t *testing.T) {
	order := func(i int) string {
		return fmt.Sprintf(`{"id":%d,"to":{"city":"Lyon"},"items":%s}`, i, []string{"[]", "[1]"}[i%2])
	}
	for name, c := range map[string]struct {
		usual func(int) string
		// odd has the exceptions, and what is said of each.
		odd map[int][2]string
	}{
		"a field of another type": {order, map[int][2]string{0: {`{"id":"0","to":{"city":"Lyon"},"items":[]}`, ".value.id is a string, and in its neighbours a number"}}},
		"a missing field":         {order, map[int][2]string{39: {`{"id":1,"to":{},"items":[]}`, ".value.to.city is missing, and in its neighbours a string"}}},
		"a further field":         {order, map[int][2]string{9: {`{"id":1,"to":{"city":""},"items":[],"v":2}`, ".value.v is a number, and in its neighbours missing"}}},
		"two in a row": {order, map[int][2]string{
			20: {`{"id":`, "the value is text, and its neighbours' are json"}, 21: {`oops`, "the value is text, and its neighbours' are json"},
		}},
		"a large one":           {func(i int) string { return strings.Repeat("x", 10+i) }, map[int][2]string{0: {strings.Repeat("x", 900), "the value has 900 bytes, and its neighbours' about 19"}}},
		"mixed kinds":           {func(i int) string { return []string{order(i), `{"ping":1}`, "text"}[i%3] }, nil},
		"names that are data":   {func(i int) string { return fmt.Sprintf(`{"stock":{"sku-%d":1}}`, i) }, nil},
		"bytes all round":       {func(i int) string { return fmt.Sprint("\xff", i) }, nil},
		"sizes all over a span": {func(i int) string { return strings.Repeat("x", 1<<(i%5*3)) }, nil},
		"a fault among optional fields": {
			func(i int) string { return fmt.Sprintf(`{"id":%d,"%c":1}`, i, 'a'+i%3) },
			map[int][2]string{6: {`{"id":null,"a":1}`, ".value.id is null, and in its neighbours a number"}},
		},
	} {
		var list consumer.Buffer
		want, got := map[int]string{}, map[int]string{}
		for i := range 40 {
			value := c.usual(i)
			if odd, isOdd := c.odd[i]; isOdd {
				value, want[2*i] = odd[0], odd[1]
			}
			list.Append(&consumer.Entry{Record: model.Record{Value: []byte(value)}})
			list.Append(&consumer.Entry{Record: model.Record{TopicPartition: model.TopicPartition{Topic: "other"}}})
		}
		formats, _ := decode.New(t.Context(), decode.Choice{}, nil, registry.Settings{})
		detector := NewDetector(formats, math.MaxInt)
		for i := range list.Entries() {
			if why, _ := detector.Why(list.Entries(), i); why != "" {
				got[i] = why
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

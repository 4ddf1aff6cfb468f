package model

import (
	"reflect"
	"testing"
)

func TestFormatPartitions(t *testing.T) {
	got := FormatPartitions([]TopicPartition{{"a", 0}, {"a", 1}, {"a", 2}, {"a", 5}, {"a", 7}, {"a", 8}, {"b", 9}})
	if want := "a/0-2,5,7-8 b/9"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseSelection(t *testing.T) {
	for text, want := range map[string]Selection{
		"orders":         {Topic: "orders"},
		"orders:3, 0,3":  {Topic: "orders", Partitions: []int32{0, 3}},
		"":               {},
		":1":             {},
		"orders:":        {},
		"orders:-1":      {},
		"orders:1,x":     {},
		"o:999999999999": {},
	} {
		got, err := ParseSelection(text)
		if !reflect.DeepEqual(got, want) || (err != nil) != (want.Topic == "") {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

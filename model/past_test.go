package model

import (
	"reflect"
	"testing"
)

func TestJoinedPastsHaveEachGroupOnceAndWhatWasReadWins(t *testing.T) {
	t.Parallel()
	past := func(group, alias string) GroupPast {
		return GroupPast{Group: group, MirroredFrom: Maybe[string]{Value: alias, Known: alias != ""}}
	}
	read := []GroupPast{past("b", "read"), past("c", ""), past("e", "read")}
	remembered := []GroupPast{past("a", "old"), past("b", "old"), past("c", "old"), past("d", "old"), past("f", "old")}
	want := []GroupPast{past("a", "old"), past("b", "read"), past("c", "old"), past("d", "old"), past("e", "read"), past("f", "old")}
	if got := JoinPasts(read, remembered); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if !Same(JoinPasts(read, nil), read) || !Same(JoinPasts(nil, remembered), remembered) {
		t.Error("a list was copied, though nothing was added to it")
	}
}

package admin

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestADigestOfMembersIgnoresOnlyTheirOrder(t *testing.T) {
	t.Parallel()
	type group = kmsg.DescribeGroupsResponseGroup
	described := func() *group {
		return &group{ProtocolType: "consumer", Members: []kmsg.DescribeGroupsResponseGroupMember{
			{MemberID: "a-1", ClientID: "a", ClientHost: "/10.0.0.1", ProtocolMetadata: []byte{1}, MemberAssignment: []byte{2}},
			{MemberID: "b-1", ClientID: "b", ClientHost: "/10.0.0.2", ProtocolMetadata: []byte{1}, MemberAssignment: []byte{3}},
		}}
	}
	for name, change := range map[string]func(*group){
		"order":         func(g *group) { slices.Reverse(g.Members) },
		"protocol type": func(g *group) { g.ProtocolType = "connect" },
		"one leaves":    func(g *group) { g.Members = g.Members[1:] },
		"member id":     func(g *group) { g.Members[0].MemberID = "a-2" },
		"client id":     func(g *group) { g.Members[0].ClientID = "c" },
		"host":          func(g *group) { g.Members[0].ClientHost = "/10.0.0.3" },
		"instance id":   func(g *group) { g.Members[0].InstanceID = new("") },
		"subscription":  func(g *group) { g.Members[0].ProtocolMetadata = nil },
		"assignments swapped": func(g *group) {
			g.Members[0].MemberAssignment, g.Members[1].MemberAssignment = g.Members[1].MemberAssignment, g.Members[0].MemberAssignment
		},
	} {
		changed := described()
		change(changed)
		if same := digestOfMembers(changed) == digestOfMembers(described()); same != (name == "order") {
			t.Errorf("%s: the digests are equal is %v", name, same)
		}
	}
}

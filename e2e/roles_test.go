package e2e

import (
	"strings"
	"testing"
)

// roleDoc is what the JSON says of a group's role and verdict.
type roleDoc struct {
	Group, Health string
	Role          *string
	RoleInferred  bool   `json:"role_inferred"`
	RoleEvidence  string `json:"role_evidence"`
	SupersededBy  string `json:"superseded_by"`
	Findings      []struct{ Kind string }
}

// String is "role health kind", with the worst finding's kind if there is one.
func (g roleDoc) String() string {
	words := []string{"null", g.Health}
	if g.Role != nil {
		words[0] = *g.Role
	}
	if len(g.Findings) > 0 {
		words = append(words, g.Findings[0].Kind)
	}
	return strings.Join(words, " ")
}

type rolesByGroup map[string]roleDoc

// lookAtRoles runs `lagtop groups` once.
func lookAtRoles(u *user, addr string) rolesByGroup {
	u.t.Helper()
	roles := rolesByGroup{}
	for _, g := range decodeJSON[struct{ Groups []roleDoc }](u.run("groups", "-b", addr, "-o", "json").exits(0)).Groups {
		roles[g.Group] = g
	}
	return roles
}

func (roles rolesByGroup) are(t *testing.T, want map[string]string) {
	t.Helper()
	for group, want := range want {
		if got := roles[group]; got.String() != want {
			t.Errorf("%s is %q (%s), want %q", group, got, got.RoleEvidence, want)
		}
	}
}

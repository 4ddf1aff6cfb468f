package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"billing", "billing-eu", "checkout", "search-indexer", "a", "b"}
	for typed, want := range map[string]string{
		"biling":   `; did you mean "billing"?`,
		"chekcout": `; did you mean "checkout"?`,
		"BILLING":  `; did you mean "billing" or "billing-eu"?`,
		"indexer":  `; did you mean "search-indexer"?`,
		"payments": "",
	} {
		if got := Hint(typed, known); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

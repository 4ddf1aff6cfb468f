package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

// mayImport lists, for each part of the product, the others that it may use. internal/cli wires them all.
var mayImport = map[string][]string{
	"model":               {},
	"internal/background": {},
	"internal/terminal":   {"internal/background"},
	"theme":               {"internal/terminal"},
	"kafka":               {"model", "internal/background"},
	"internal/monitor":    {"model", "internal/background"},
	"internal/decode":     {"model", "internal/background", "internal/config/home", "internal/terminal"},
	"internal/config":     {"model", "kafka", "theme", "internal/decode", "internal/terminal"},
	"internal/recording":  {"model", "internal/background", "internal/monitor"},
	"internal/repair":     {"model", "kafka", "internal/background", "internal/config/home", "internal/decode", "internal/report", "internal/terminal"},
	"internal/consume":    {"model", "kafka", "internal/background", "internal/decode", "internal/monitor", "internal/repair", "internal/terminal"},
	"internal/exporter":   {"model", "internal/monitor", "internal/recording", "internal/terminal"},
	"internal/gate":       {"model", "kafka", "internal/monitor"},
	"internal/report":     {"model", "internal/background", "internal/decode/jsontext", "internal/monitor", "internal/repair/journal", "internal/terminal"},
	"tui": {
		"model", "theme", "internal/background", "internal/config/home", "internal/consume/find", "internal/decode", "internal/monitor",
		"internal/recording", "internal/repair", "internal/terminal",
	},
}

// whyNot is the rule of docs/dev/architecture.md that an import breaks, or empty.
func whyNot(from, to string) string {
	from = strings.TrimPrefix(from, "lagtop/")
	if to, ours := strings.CutPrefix(to, "lagtop/"); ours {
		for part, allowed := range mayImport {
			if within(from, part) && !within(to, part) && !within(to, allowed...) {
				return part + " may use only " + strings.Join(allowed, ", ")
			}
		}
		return ""
	}
	standard := !strings.Contains(strings.Split(to, "/")[0], ".")
	switch {
	case within(from, "model") && (!standard || within(to, "os", "net", "syscall")):
		return "the model is plain data and pure functions"
	case within(to, "github.com/IBM/sarama", "github.com/twmb/franz-go") && !within(from, "kafka", "internal/demo", "internal/testkit", "e2e"):
		return "only kafka/ and the demo use a Kafka library"
	}
	return ""
}

// Tests may import what they like.
func TestImportDirections(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(line, ";")
		for to := range strings.FieldsSeq(fields[1]) {
			if rule := whyNot(fields[0], to); rule != "" {
				t.Errorf("%s imports %s, but %s", fields[0], to, rule)
			}
		}
		if fields[0] == "lagtop" && strings.Contains(fields[2], "lagtop/internal/testkit") {
			t.Error("the binary contains the test harness")
		}
	}
}

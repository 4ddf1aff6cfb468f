package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestImportDirections holds the layers of docs/architecture.md. Tests may import what they like.
func TestImportDirections(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	within := func(path string, roots ...string) bool {
		return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(line, ";")
		from := fields[0]
		for to := range strings.FieldsSeq(fields[1]) {
			standard := !within(to, "lagtop") && !strings.Contains(strings.Split(to, "/")[0], ".")
			switch {
			case within(from, "lagtop/model") && !within(to, "lagtop/model") && (!standard || within(to, "os", "net", "syscall")):
				t.Errorf("%s imports %s, but the model is plain data and pure functions", from, to)
			case within(from, "lagtop/tui") && within(to, "lagtop/kafka"), within(from, "lagtop/kafka") && within(to, "lagtop/tui"):
				t.Errorf("%s imports %s, but screens and protocol must not meet", from, to)
			case within(to, "github.com/IBM/sarama") && !within(from, "lagtop/kafka", "lagtop/internal/demo"):
				t.Errorf("%s imports sarama, which only kafka/ and the demo may", from)
			}
		}
		if from == "lagtop" && strings.Contains(fields[2], "lagtop/internal/testkit") {
			t.Error("the binary contains the test harness")
		}
	}
}

package confirm_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lagtop/internal/testkit/parttest"
	"lagtop/tui/widget/confirm"
)

func TestOnlyADeliberateAnswerCounts(t *testing.T) {
	wait := func(h *parttest.Host) { h.Pass(time.Second) }
	for _, c := range []struct {
		scenario, name string
		user           func(h *parttest.Host)
		want           string
	}{
		{"y", "", func(h *parttest.Host) { wait(h); h.Press("y") }, "yes"},
		{"enter is no", "", func(h *parttest.Host) { wait(h); h.Press("enter") }, "no"},
		{"esc needs no wait", "", func(h *parttest.Host) { h.Press("esc") }, "no"},
		{"y before the question shows", "", func(h *parttest.Host) { h.Press("y"); wait(h) }, ""},
		{"typing that goes on", "", func(h *parttest.Host) {
			for range 20 {
				h.Pass(100 * time.Millisecond)
				h.Press("y")
			}
		}, ""},
		{"a paste", "", func(h *parttest.Host) { wait(h); h.Send(parttest.Paste("y")) }, ""},
		{"a paste without brackets", "", func(h *parttest.Host) { wait(h); h.Press("yes") }, ""},
		{"the name", "billing", func(h *parttest.Host) { wait(h); h.Press("bil", "l", "i", "n", "g", "enter") }, "yes"},
		{"a name of keys that scroll", "jkgG", func(h *parttest.Host) { wait(h); h.Press("j", "k", "g", "G", "enter") }, "yes"},
		{"y for a name", "billing", func(h *parttest.Host) { wait(h); h.Press("y", "enter") }, ""},
		{"the name in another case", "billing", func(h *parttest.Host) { wait(h); h.Press("Billing", "enter") }, ""},
		{"the name before the question shows", "billing", func(h *parttest.Host) { h.Press("billing"); wait(h); h.Press("enter") }, ""},
		{"the name pasted", "billing", func(h *parttest.Host) { wait(h); h.Send(parttest.Paste("billing")); h.Press("enter") }, ""},
		{"a name that cannot be typed, pasted", "订单", func(h *parttest.Host) { wait(h); h.Send(parttest.Paste("订单")) }, ""},
		{"and then enter", "订单", func(h *parttest.Host) { wait(h); h.Send(parttest.Paste("订单")); h.Press("enter") }, "yes"},
		{"a control character, as it is shown", "a\tb", func(h *parttest.Host) { wait(h); h.Press(`a\tb`, "enter") }, "yes"},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			h, answer := parttest.New(t), ""
			confirm.Ask(h, confirm.Question{Ask: "Sure?", Name: c.name, Yes: func() { answer += "yes" }, No: func() { answer += "no" }})
			c.user(h)
			if open := h.Top() != nil; answer != c.want || open != (c.want == "") {
				t.Errorf("answer %q with the dialog open: %v; want %q", answer, open, c.want)
			}
		})
	}
}

func TestTheQuestionShowsOnceItTakesKeysHoweverLongThePreview(t *testing.T) {
	h := parttest.New(t)
	confirm.Ask(h, confirm.Question{Ask: "Sure?", Preview: func(int) []string { return append(slices.Repeat([]string{"row"}, 99), "last") }})
	if screen := h.Screen(); !strings.Contains(screen, "row") || strings.Contains(screen, "[y/N]") {
		t.Fatalf("want the preview alone:\n%s", screen)
	}
	h.Pass(time.Second)
	h.Screen()
	h.Press("G")
	if screen := h.Screen(); !strings.Contains(screen, "last") || !strings.HasSuffix(screen, "Sure? [y/N]") || strings.Count(screen, "\n") >= h.Height {
		t.Fatalf("want the end of the preview and the question:\n%s", screen)
	}
}

func TestALongNameIsShownWhole(t *testing.T) {
	const name = "acme.production.eu-west-1.billing.invoices.consumer.main-v2"
	h, agreed := parttest.New(t), false
	confirm.Ask(h, confirm.Question{Ask: "Delete it?", Name: name, Yes: func() { agreed = true }})
	h.Pass(time.Second)
	h.Sees(name)
	h.Press(name)
	h.Sees("> " + name)
	if h.Press("enter"); !agreed {
		t.Error("the name was not taken")
	}
}

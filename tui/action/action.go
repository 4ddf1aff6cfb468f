// Package action is the one table of what keys do. It feeds dispatch, the
// footer, the help screen and docs/keys.md.
//
// An [Action] is an entry of the table. A [Binding] is an action as some part
// of the screen offers it now: with the code to run, or the reason why not.
package action

import "slices"

// ID names an entry of the table.
type ID string

// Action is something that a key does.
type Action struct {
	ID ID
	// Keys are in Bubble Tea's words. The footer shows the first.
	Keys []string
	// Label is a word or two for the footer, and Help a phrase for the reference.
	Label, Help string
}

// KeyNames are the keys as people call them.
func (a Action) KeyNames() []string {
	names := slices.Clone(a.Keys)
	if i := slices.Index(names, " "); i >= 0 {
		names[i] = "space"
	}
	return names
}

// Section is a heading of the key reference, with its actions.
type Section struct {
	Title   string
	Actions []Action
}

// Binding is an action on offer.
type Binding struct {
	Action
	Run func()
	// Disabled says why the action cannot be taken now. Its key then shows that reason.
	Disabled string
	// Hidden keeps the binding out of the footer.
	Hidden bool
}

// On offers an action of the table.
func On(id ID, run func()) Binding {
	for _, section := range table {
		if i := slices.IndexFunc(section.Actions, func(a Action) bool { return a.ID == id }); i >= 0 {
			return Binding{Action: section.Actions[i], Run: run}
		}
	}
	panic("action " + string(id) + " is not in the table")
}

// Each offers an action whose keys do different things: run gets the index of the one pressed.
func Each(id ID, run func(key int)) []Binding {
	whole := On(id, nil)
	var bindings []Binding
	for i := range whole.Keys {
		one := whole.Quiet()
		one.Keys, one.Run = whole.Keys[i:i+1], func() { run(i) }
		bindings = append(bindings, one)
	}
	return bindings
}

// Local offers a key that has a meaning only inside one dialog, which explains it.
func Local(key, label string, run func()) Binding {
	return Binding{Action: Action{Keys: []string{key}, Label: label}, Run: run}
}

// Unless disables the binding if there is a reason. The first reason given stands.
func (b Binding) Unless(reason string) Binding {
	if b.Disabled == "" {
		b.Disabled = reason
	}
	return b
}

// As gives the binding another label in the footer.
func (b Binding) As(label string) Binding {
	b.Label = label
	return b
}

// Quiet keeps the binding out of the footer.
func (b Binding) Quiet() Binding {
	b.Hidden = true
	return b
}

// Find returns the first binding of a key.
func Find(bindings []Binding, key string) (Binding, bool) {
	for _, b := range bindings {
		if slices.Contains(b.Keys, key) {
			return b, true
		}
	}
	return Binding{}, false
}

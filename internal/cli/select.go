package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lagtop/internal/monitor"
	"lagtop/model"
	"lagtop/model/role"
	"lagtop/model/selector"
)

// groupFlags choose groups, for every command that takes more than one.
type groupFlags struct {
	all    bool
	groups selector.Selector
	flags  *pflag.FlagSet
}

func (a *app) addGroupFlags(cmd *cobra.Command) *groupFlags {
	f := &groupFlags{flags: pflag.NewFlagSet("groups", pflag.ContinueOnError)}
	g := &f.groups
	f.flags.BoolVar(&f.all, "all-groups", false, "choose every group")
	f.flags.Var(&listFlag[string]{values: &g.Patterns}, "match", "only groups whose names fit this `glob` of * and ?")
	f.flags.Var(&listFlag[string]{values: &g.Topics}, "reads", "only groups that read this `topic`")
	f.flags.Var(&listFlag[model.GroupState]{&g.States, selector.States()}, "state", "only groups in this `state`, such as empty")
	f.flags.Var(&listFlag[role.Role]{&g.Roles, role.All()}, "role", "only groups of this `role`, such as throwaway")
	f.flags.Var((*durationFlag)(&g.IdleFor), "idle-for", "only groups with no member and no commit for this long")
	f.flags.Var(&listFlag[string]{values: &g.Except}, "except", "leave out this `group`")
	f.flags.VisitAll(func(flag *pflag.Flag) { flag.Annotations = map[string][]string{GroupFlagAnnotation: nil} })
	cmd.Flags().AddFlagSet(f.flags)
	completeFlag(cmd, "reads", a.completeTopics)
	completeFlag(cmd, "except", a.completeGroups)
	completeFlag(cmd, "state", cobra.FixedCompletions(words(selector.States()), cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "role", cobra.FixedCompletions(words(role.All()), cobra.ShellCompDirectiveNoFileComp))
	return f
}

// GroupFlagAnnotation marks the flags that choose groups, which the manual lists once.
const GroupFlagAnnotation = "chooses-groups"

// selector adds the names on the command line to the flags. With neither it chooses every group.
func (f *groupFlags) selector(names []string) (selector.Selector, error) {
	groups := f.groups
	groups.Names = names
	switch {
	case f.all && len(names) > 0:
		return groups, usagef("give either group names or --all-groups")
	case f.flags.Lookup("idle-for").Changed && groups.IdleFor == 0:
		return groups, usagef("--idle-for must be above zero, such as 7d")
	}
	return groups, nil
}

// required is [groupFlags.selector] for a command that takes every group only if told to.
func (f *groupFlags) required(cmd *cobra.Command, names []string) (selector.Selector, error) {
	groups, err := f.selector(names)
	chosen := groups
	chosen.Except = nil
	switch {
	case err != nil:
	case slices.Contains(names, ""):
		err = usagef("a group's name is empty")
	case !f.all && chosen.All():
		err = usagef("%s needs either group names or --all-groups, or one of --match, --reads, --state, --role and --idle-for", cmd.Name())
	}
	return groups, err
}

// listFlag collects a flag that may be repeated. If it has choices, it takes only those, in any case and also with commas between.
type listFlag[S ~string] struct {
	values  *[]S
	choices []S
}

func (f *listFlag[S]) Type() string   { return "text" }
func (f *listFlag[S]) String() string { return "" }

func (f *listFlag[S]) Set(text string) error {
	if text == "" { // as from a shell variable that is not set
		return errors.New("it is empty")
	}
	if f.choices == nil {
		*f.values = append(*f.values, S(text))
		return nil
	}
	for word := range strings.SplitSeq(text, ",") {
		i := slices.IndexFunc(f.choices, func(choice S) bool { return strings.EqualFold(string(choice), strings.TrimSpace(word)) })
		if i < 0 {
			return fmt.Errorf("choose one of %s", strings.Join(words(f.choices), ", "))
		}
		*f.values = append(*f.values, f.choices[i])
	}
	return nil
}

func words[S ~string](values []S) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	return texts
}

// look watches for span, and returns the state of the groups that then fit. It warns of those that are in doubt.
func (c *cluster) look(groups selector.Selector, span time.Duration) (*monitor.State, error) {
	c.groups = groups
	watcher := c.monitorOf(thorough, c.focusOn(groups), selector.Selector{})
	state, err := watcher.After(c.ctx, span)
	if err == nil {
		state, err = watcher.AwaitPast(c.ctx, state, groups, c.conn.Timeout())
	}
	if err != nil {
		return nil, err
	}
	state = state.Choose(groups)
	c.warnOfLeftOut(state)
	return state, nil
}

// focusOn names the groups that fit the patterns now, so that others cost nothing and their problems do not count.
func (c *cluster) focusOn(groups selector.Selector) model.Focus {
	if len(groups.Patterns) == 0 || len(groups.Names)+len(groups.Roles) > 0 {
		return groups.Focus()
	}
	names, err := c.newAdmin().AllGroupNames(c.ctx)
	if err != nil {
		return groups.Focus() // a refresh of the whole cluster says what is missing
	}
	return model.Focus{Named: groups.Among(names), Only: true}
}

func (c *cluster) warnOfLeftOut(state *monitor.State) {
	if c.warn == nil {
		return
	}
	for _, sentence := range state.LeftOut.Sentences() {
		c.warn(sentence)
	}
	if closed := state.Snapshot.OffsetLog.Closed; closed != "" && c.groups.NeedsPast() {
		c.warn("idleness and most roles come from " + model.OffsetsTopic + ", which cannot be read: " + closed)
	}
}

// warnOfChoice says what a watch begins without.
func (c *cluster) warnOfChoice(state *monitor.State) {
	c.warnOfLeftOut(state)
	if len(state.Groups) == 0 && !c.groups.All() {
		c.warn(c.groups.NoneError().Error())
	}
}

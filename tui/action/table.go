package action

import "slices"

// The actions of the monitor. Those of the consume pane are in pane.go.
const (
	Up       ID = "up"
	Down     ID = "down"
	PageUp   ID = "page-up"
	PageDown ID = "page-down"
	Top      ID = "top"
	Bottom   ID = "bottom"
	Open     ID = "open"
	Back     ID = "back"
	Tab      ID = "tab"
	NextTab  ID = "next-tab"
	PrevTab  ID = "previous-tab"
	NextPane ID = "next-pane"
	Zoom     ID = "zoom"

	Filter       ID = "filter"
	Sort         ID = "sort"
	Invert       ID = "invert"
	FindingsOnly ID = "findings-only"
	Idle         ID = "idle"
	Mute         ID = "mute"
	Mark         ID = "mark"
	MarkAll      ID = "mark-all"
	Events       ID = "events"
	Topics       ID = "topics"
	Owners       ID = "owners"
	Records      ID = "records"
	FindRecords  ID = "find-records"
	Clusters     ID = "clusters"
	Pause        ID = "pause"
	Refresh      ID = "refresh"
	Copy         ID = "copy"
	Report       ID = "report"
	Help         ID = "help"
	Quit         ID = "quit"

	Chart      ID = "chart"
	Wider      ID = "wider"
	Narrower   ID = "narrower"
	CursorBack ID = "cursor-back"
	CursorOn   ID = "cursor-on"

	Join      ID = "join"
	Leave     ID = "leave"
	Commit    ID = "commit"
	CommitAll ID = "commit-all"
	Reset     ID = "reset"
	Skip      ID = "skip"
	SendBack  ID = "send-back"
	Undo      ID = "undo"
	Delete    ID = "delete"
)

// DropOrder is how early a short footer leaves an action out: the highest go first, and 0 last.
func DropOrder(id ID) int { return 1 + slices.Index(dropOrder, id) }

var dropOrder = []ID{
	Seek, Search, CommitAll, FilterRecords, NextOutlier, Reset, Filter, Mute, Idle, MarkAll, Sort, Events, Chart, Owners, FindingsOnly, Join, Follow, Topics, FindRecords,
	Undo, Zoom, NextPane, Clusters, Report, SavePast, PauseAll, Display, Copy, Save, Markers, Delete, Mark, Pause, Refresh,
}

// Table lists every action.
func Table() []Section { return slices.Clone(table) }

var table = []Section{
	{"Looking", []Action{
		{Filter, []string{"/"}, "filter", "filter by name, role, topic, client id or host"},
		{Sort, []string{"s"}, "sort", "sort by the next column"},
		{Invert, []string{"i"}, "invert", "turn the order round"},
		{FindingsOnly, []string{"!"}, "findings", "only the groups with findings"},
		{Idle, []string{"."}, "idle", "list the idle groups, or fold them away"},
		{Mute, []string{"m"}, "mute", "mute a group or a finding, or lift the mute"},
		{Mark, []string{" "}, "mark", "mark a group, for R, D and m"},
		{MarkAll, []string{"*"}, "mark all", "mark all that are listed"},
		{Events, []string{"e"}, "events", "rebalances and other events of all groups"},
		{Topics, []string{"t"}, "topics", "who reads each topic, and how far behind"},
		{Owners, []string{"o"}, "owners", "a group's ownership chart, in full"},
		{Chart, []string{"l"}, "chart", "a group's lag, input and consumption over time"},
		{Wider, []string{"{"}, "wider", "chart a longer time"},
		{Narrower, []string{"}"}, "narrower", "chart a shorter time"},
		{CursorBack, []string{"<"}, "earlier", "read off an earlier moment"},
		{CursorOn, []string{">"}, "later", "read off a later moment"},
		{Records, []string{"v"}, "records", "a group's unread records, or browse a topic"},
		{FindRecords, []string{"f"}, "find", "find records, and who has committed past them"},
		{Clusters, []string{"x"}, "clusters", "switch to another cluster"},
		{Pause, []string{"p"}, "pause", "hold the screen still, or let it go on"},
		{Refresh, []string{"r"}, "refresh", "refresh now"},
		{Copy, []string{"c"}, "copy", "copy what is selected, also over ssh"},
		{SavePast, []string{"w"}, "save", "save the recent past to a file, for lagtop play"},
		{Report, []string{"a"}, "report", "save a report on the group, for a post-mortem"},
		{Help, []string{"?"}, "help", "keys and marks"},
		{Quit, []string{"q", "ctrl+c"}, "quit", "quit"},
	}},
	{"In the consume pane", paneActions()},
	{"Changing the cluster", []Action{
		{Join, []string{"J"}, "join", "join the group as a member"},
		{Leave, []string{"L"}, "leave", "leave the group"},
		{Commit, []string{"C"}, "commit", "commit through the selected record"},
		{CommitAll, []string{"A"}, "commit all", "commit every partition, up to the cursor"},
		{Reset, []string{"R"}, "reset", "reset the group's offsets"},
		{Skip, []string{"S"}, "skip", "skip past the selected record"},
		{SendBack, []string{"P"}, "send back", "send back the good records of a skip"},
		{Undo, []string{"U"}, "undo", "undo the last change to the group's offsets"},
		{Delete, []string{"D"}, "delete", "delete the group, or its offsets on a topic"},
	}},
	{"Moving", []Action{
		{Up, []string{"k", "up"}, "up", "up a row"},
		{Down, []string{"j", "down"}, "down", "down a row"},
		{PageUp, []string{"pgup", "ctrl+b"}, "page up", "up a page"},
		{PageDown, []string{"pgdown", "ctrl+f"}, "page down", "down a page"},
		{Top, []string{"g", "home"}, "top", "to the first row"},
		{Bottom, []string{"G", "end"}, "bottom", "to the last row"},
		{Open, []string{"enter"}, "open", "open what is selected"},
		{Back, []string{"esc"}, "back", "clear the filter, or go back"},
		{Tab, []string{"1", "2", "3", "4"}, "tabs", "a group's partitions, members, rebalances, findings"},
		{NextTab, []string{"right"}, "next tab", "next tab"},
		{PrevTab, []string{"left"}, "previous tab", "previous tab"},
		{NextPane, []string{"tab"}, "next pane", "between the group and its records"},
		{Zoom, []string{"z"}, "zoom", "give the records the whole screen, or give it back"},
	}},
	{"Playing a recording", playerActions()},
}

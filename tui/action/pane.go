package action

// The actions of the consume pane.
const (
	Search ID = "search"
	Seek   ID = "seek"
	Save   ID = "save"
)

func paneActions() []Action {
	return []Action{
		{Search, []string{"/"}, "search", "search keys, values and headers"},
		{Seek, []string{"o"}, "go to", "go to an offset or a time"},
		{Save, []string{"w"}, "save", "save the record's exact bytes to a file"},
	}
}

package action

// The actions of the consume pane.
const (
	Inspect        ID = "inspect"
	Panel          ID = "panel"
	Follow         ID = "follow"
	Seek           ID = "seek"
	Search         ID = "search"
	NextMatch      ID = "next-match"
	PreviousMatch  ID = "previous-match"
	NextOutlier    ID = "next-outlier"
	FilterRecords  ID = "filter-records"
	PauseAll       ID = "pause-all"
	PausePartition ID = "pause-partition"
	Display        ID = "display"
	Markers        ID = "markers"
	Save           ID = "save"
)

func paneActions() []Action {
	return []Action{
		{Inspect, []string{"enter"}, "open", "the record in full; on a partition, only its records"},
		{Panel, []string{"1", "2", "3"}, "panels", "the record, the partitions, the log of what happened"},
		{Follow, []string{"G", "end"}, "follow", "follow the end"},
		{Seek, []string{"o"}, "go to", "go to an offset, a time, or the last N records"},
		{Search, []string{"/"}, "search", "search keys, values and headers"},
		{NextMatch, []string{"n"}, "next", "the next match"},
		{PreviousMatch, []string{"N"}, "previous", "the previous match"},
		{NextOutlier, []string{"!"}, "odd one", "the next record that is unlike its neighbours"},
		{FilterRecords, []string{"f"}, "filter", "only the records that match a jq expression"},
		{PauseAll, []string{"p"}, "pause", "pause or resume every partition"},
		{PausePartition, []string{" "}, "pause one", "pause or resume the selected partition"},
		{Display, []string{"h"}, "hex", "show the record decoded, as hex, or as text"},
		{Markers, []string{"m"}, "markers", "show or hide transaction markers and aborted records"},
		{Save, []string{"w"}, "save", "save the value's exact bytes to a file"},
	}
}

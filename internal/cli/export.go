package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"lagtop/internal/terminal/printable"
	"lagtop/model"
	"lagtop/model/offsetfile"
)

func (a *app) exportCommand() *cobra.Command {
	var topics []model.Selection
	cmd := &cobra.Command{
		Use:   "export GROUP...",
		Short: "Print groups' offsets as the CSV that reset and Kafka's own tool read",
		Long: `Print committed offsets as group,topic,partition,offset, or for one name as
topic,partition,offset: the file that "lagtop reset --from-file" and
kafka-consumer-groups.sh read. The groups may be running.`,
		Example:           "  lagtop export --all-groups > offsets.csv",
		ValidArgsFunction: a.completeGroups,
	}
	choice := a.addGroupFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		groups, err := choice.required(cmd, args)
		if err != nil {
			return err
		}
		cluster, err := a.open(cmd)
		if err != nil {
			return err
		}
		defer cluster.Close()
		exported, err := cluster.newRepairer().Export(cluster.ctx, cluster.chosen(groups), topics)
		if err != nil {
			return err
		}
		return cmp.Or(a.printOffsets(exported.Commits, isOneName(groups)), exported.Missing)
	}
	a.addTopicFlag(cmd, &topics, "export only this topic, or some of its partitions; may be repeated")
	return cmd
}

// printOffsets writes a file of offsets. Its columns depend on the command line, and never on how many groups were found.
func (a *app) printOffsets(groups map[string]model.Commits, oneName bool) error {
	text := offsetfile.FormatGroups(groups)
	for _, commits := range groups {
		if oneName {
			text = offsetfile.Format(commits)
		}
	}
	if isTerminal(a.stdout) { // a file needs the exact names
		lines := strings.Split(text, "\n")
		for i := range lines {
			lines[i] = printable.Text(lines[i])
		}
		text = strings.Join(lines, "\n")
	}
	_, err := io.WriteString(a.stdout, text)
	return err
}

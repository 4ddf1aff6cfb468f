package stream

import (
	"context"
	"fmt"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/model"
	"lagtop/model/format"
)

// announceForward says what forwarding will do that cannot be taken back, and has the user confirm it.
func (s *Stream) announceForward(ctx context.Context, cluster *conn.Cluster, group string) error {
	pool := cluster.NewPool(0)
	defer pool.Close()
	readers := admin.New(pool).Readers(ctx, s.Forward)
	if err := context.Cause(ctx); err != nil {
		return err
	}
	who := "no group that this user can see reads it"
	if groups := readers.Groups; len(groups) > 0 {
		who = model.ListGroups(groups) + format.Agree(len(groups), " reads", " read") + " it, and will get them"
	}
	s.Console.Say(fmt.Sprintf("the records will be written to %s, which cannot be undone; %s", s.Forward, who))
	if readers.Incomplete != "" {
		s.Console.Say("more groups may get them, since " + readers.Incomplete)
	}
	if s.Filter != nil {
		s.Console.Say(fmt.Sprintf("the records that the filter drops are committed too, so a later run as %s does not see them", group))
	}
	if s.Confirm == nil {
		return nil
	}
	return s.Confirm("Forward to " + s.Forward + "?")
}

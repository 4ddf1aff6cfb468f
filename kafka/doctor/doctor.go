// Package doctor finds out why a connection fails, and what this user may do.
//
// It changes nothing: rights are read from the authorized operations that
// brokers report, never by trying a write.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/kafka/admin"
	"lagtop/kafka/conn"
	"lagtop/kafka/poll"
	"lagtop/model"
	"lagtop/model/format"
)

// Status is the outcome of a check.
type Status string

// The outcomes. Only Failed means that lagtop cannot show what was asked for.
const (
	OK      Status = "ok"
	Limited Status = "limited"
	Unknown Status = "unknown"
	Failed  Status = "failed"
)

// Check is one line of the examination. Its text is raw.
type Check struct {
	// Section is the heading that it stands under.
	Section string `json:"section"`
	Name    string `json:"name"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	// Lost names the features that do not work as a result.
	Lost string `json:"lost,omitempty"`
}

// Everything is what is lost when the examination cannot go on.
const Everything = "everything"

// Examine yields checks as they are made, and stops at a step that the rest
// depend on. With groups, rights are checked for those groups and their topics only.
func Examine(ctx context.Context, cluster *conn.Cluster, groups []string) iter.Seq[Check] {
	return func(yield func(Check) bool) {
		poller := poll.New(cluster, cluster.Timeout())
		defer poller.Close()
		e := &examination{ctx: ctx, cluster: cluster, poller: poller, admin: poller.Admin(), named: groups}
		for _, stage := range []func() (checks []Check, proceed bool){e.bootstrap, e.brokers, e.rights} {
			checks, proceed := stage()
			for _, check := range checks {
				if ctx.Err() != nil || !yield(check) {
					return
				}
			}
			if !proceed {
				return
			}
		}
	}
}

type examination struct {
	ctx     context.Context
	cluster *conn.Cluster
	poller  *poll.Poller
	admin   *admin.Client
	named   []string
	// reached is the brokers that answered.
	reached []int32
}

// mapConcurrently makes the items that hang cost one timeout between them.
func mapConcurrently[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	var running sync.WaitGroup
	for i, item := range items {
		running.Go(func() { results[i] = f(item) })
	}
	running.Wait()
	return results
}

func (e *examination) bootstrap() (checks []Check, proceed bool) {
	byAddress := mapConcurrently(e.cluster.Bootstrap(), func(address string) (checks []Check) {
		section := "Bootstrap " + address
		passed, fault := e.cluster.CheckSteps(e.ctx, address)
		for _, p := range passed {
			check := Check{Section: section, Name: p.Step.String(), Status: OK, Detail: p.Detail}
			if p.Caveat != "" {
				check.Status, check.Detail = Limited, p.Detail+"; "+p.Caveat
			}
			checks = append(checks, check)
		}
		if fault != nil {
			checks = append(checks, Check{Section: section, Name: fault.Step.String(), Status: Failed, Detail: fault.Error()})
		}
		return checks
	})
	proceed = slices.ContainsFunc(byAddress, func(steps []Check) bool { return steps[len(steps)-1].Status != Failed })
	checks = slices.Concat(byAddress...)
	for i := range checks {
		if checks[i].Status == Failed && proceed {
			checks[i].Lost = "nothing, while another bootstrap address answers"
		} else if checks[i].Status == Failed {
			checks[i].Lost = Everything
		}
	}
	return checks, proceed
}

func (e *examination) brokers() (checks []Check, proceed bool) {
	const section = "Advertised brokers"
	metadata, err := e.admin.Metadata(e.ctx)
	if err != nil {
		return []Check{{Section: section, Name: "list", Status: Failed, Detail: err.Error(), Lost: Everything}}, false
	}
	checks = mapConcurrently(metadata.Brokers, func(broker model.Broker) Check {
		check := Check{Section: section, Name: fmt.Sprint("broker ", broker.ID), Status: OK, Detail: broker.Address}
		err := e.admin.Pool().Do(e.ctx, broker.ID, func(c *conn.Conn) error {
			check.Lost = missingRequests(c)
			return c.Ping()
		})
		if failure, failed := errors.AsType[*conn.Error](err); failed {
			check.Status, check.Lost = Failed, "the groups that it coordinates, and the lag of the partitions that it leads"
			check.Detail += ": " + failure.Cause()
		} else if check.Lost != "" {
			check.Status, check.Detail = Limited, check.Detail+" offers only older requests"
		}
		return check
	})
	for i, check := range checks {
		if check.Status != Failed {
			e.reached = append(e.reached, metadata.Brokers[i].ID)
		}
	}
	return checks, len(e.reached) > 0
}

// missingRequests names what a broker is too old for. Kinds of group that it cannot have are no loss.
func missingRequests(c *conn.Conn) string {
	var lost []string
	for _, need := range []struct {
		key     kmsg.Key
		version int16
		feature string
	}{
		{kmsg.ListGroups, 0, "the list of groups"},
		{kmsg.OffsetFetch, 8, "reading many groups in one request"},
		{kmsg.OffsetDelete, 0, "deleting a group's offsets on a topic"},
		{kmsg.DeleteGroups, 0, "deleting groups"},
	} {
		if offered := c.MaxVersion(need.key); offered < need.version {
			lost = append(lost, need.feature)
		}
	}
	return format.List(lost, len(lost))
}

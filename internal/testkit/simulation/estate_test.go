package simulation

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"lagtop/internal/monitor"
	"lagtop/model/diagnose"
	"lagtop/model/role"
)

// The estate has lived for estatePast when lagtop starts, and is then watched for estateWatch.
const estatePast, estateWatch = 5 * time.Hour, 40 * time.Minute

// tenant is one group of an estate, with the truth about it.
type tenant struct {
	*World
	kind string
	role role.Role
	// fault is the finding that is right from faultAt on. Without one, no warning is.
	fault   diagnose.Kind
	faultAt time.Duration
}

// tenants draws a mixed estate.
type tenants struct {
	dice
	all []*tenant
}

func (ts *tenants) add(kind string, r role.Role, name string, change func(*App)) *tenant {
	s := ts.app("steady", "daily")
	for s.rate > 300 || s.Static || s.Standalone || s.CommitEvery > time.Minute || s.Transaction > 0 {
		s = ts.app("steady", "daily")
	}
	s.GroupName, s.TopicName, s.Manual = name, fmt.Sprint("topic-", len(ts.all)), true
	if change != nil {
		change(&s.App)
	}
	t := &tenant{World: ts.world(s), kind: kind, role: r}
	ts.all = append(ts.all, t)
	return t
}

// fails has a fault begin before the watch or during it.
func (ts *tenants) fails(t *tenant, kind diagnose.Kind, inject func()) {
	t.fault, t.faultAt = kind, estatePast+oneOf(ts.dice, -ts.duration(3*time.Minute, 3*time.Hour), ts.duration(2*time.Minute, 15*time.Minute))
	t.In(t.faultAt, inject)
}

func (ts *tenants) uuid() string {
	return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", ts.Uint32(), ts.IntN(1<<16), ts.IntN(1<<12), ts.IntN(1<<12), ts.Int64N(1<<48))
}

func withoutMembers(every time.Duration) func(*App) {
	return func(a *App) { a.Standalone, a.Cooperative, a.Commit, a.CommitEvery = true, true, Always, every }
}

// fastEnough lets a job drain a period's input in a small part of it.
func (ts *tenants) fastEnough(a *App) {
	a.Capacity *= ts.spread(4, 30)
	a.Batch, a.CommitEvery = max(a.Batch, int64(a.Capacity/200)), min(a.CommitEvery, 5*time.Second)
}

func (ts *tenants) addServices() {
	ts.add("service", role.Service, "checkout", nil).StartAll()
	ts.add("service without members", role.Service, "enricher", withoutMembers(ts.duration(10*time.Second, 3*time.Minute))).StartAll()
	for _, named := range [][2]string{{"stopped service", "billing"}, {"stopped, named by a UUID", ts.uuid()}, {"stopped beside its twin", "worker-1"}} {
		t := ts.add(named[0], role.Service, named[1], nil)
		t.StartAll()
		ts.fails(t, diagnose.Stopped, t.StopAll)
	}
	twin := ts.all[len(ts.all)-1]
	ts.add("service", role.Service, "worker-2", func(a *App) { a.TopicName, a.Partitions = twin.TopicName, twin.Partitions }).StartAll()

	flink := ts.add("stopped, without members", role.Service, "fraud", withoutMembers(ts.duration(10*time.Second, time.Minute)))
	flink.StartAll()
	ts.fails(flink, diagnose.Stopped, flink.StopAll)
	blocked := ts.add("blocked partition", role.Service, "ledger", func(a *App) { a.Partitions, a.Members, a.Capacity = 4, 2, 8*a.Capacity })
	blocked.StartAll()
	ts.fails(blocked, diagnose.Stalled, func() { blocked.Block(0) })
}

func (ts *tenants) addJobs() {
	cron := ts.add("cron job", role.Batch, "report", ts.fastEnough)
	cron.In(ts.duration(time.Second, time.Hour), func() { cron.Cron(oneOf(ts.dice, 5*time.Minute, 15*time.Minute, time.Hour), 0) })
	scaled := ts.add("scaled to zero", role.Batch, "thumbnails", ts.fastEnough)
	scaled.Cron(ts.duration(10*time.Minute, 40*time.Minute), ts.duration(30*time.Second, 5*time.Minute))

	late := ts.add("overdue job", role.Batch, "export", ts.fastEnough)
	every := oneOf(ts.dice, 5*time.Minute, 15*time.Minute, 30*time.Minute)
	// It may be called late once it has missed a run.
	suspendAt := estatePast - ts.duration(2*every, 2*time.Hour)
	late.fault, late.faultAt = diagnose.Overdue, suspendAt
	late.In(suspendAt, late.Cron(every, 0))
}

func (ts *tenants) addLeftovers() {
	for _, name := range []string{fmt.Sprint("console-consumer-", ts.IntN(100_000)), ts.uuid(), "debug-" + ts.uuid()} {
		t := ts.add("throwaway", role.Throwaway, name, func(a *App) { a.Members = 1 })
		began := ts.duration(time.Minute, estatePast+estateWatch/2)
		t.In(began, t.StartAll)
		t.In(began+ts.duration(5*time.Second, 5*time.Minute), t.StopAll)
	}

	old := ts.add("superseded", role.Superseded, oneOf(ts.dice, "search", "search-v1"), nil)
	next := ts.add("service", role.Service, "search-v2", func(a *App) { a.TopicName, a.Partitions, a.Capacity = old.TopicName, old.Partitions, 50*a.Capacity })
	handover := estatePast + oneOf(ts.dice, -ts.duration(20*time.Minute, 3*time.Hour), 5*time.Minute)
	old.StartAll()
	next.In(handover, next.StartAll)
	old.In(handover+ts.duration(time.Second, 10*time.Minute), old.StopAll)

	standby := ts.add("standby", role.Standby, "payments", func(a *App) { a.TopicName = "primary.payments" })
	standby.In(ts.duration(time.Hour, 2*estatePast), standby.Mirror(time.Minute))
}

func (ts *tenants) addConnectors() {
	sink := func(name string, flush time.Duration) func(*App) {
		return func(a *App) {
			a.ClientPrefix, a.Commit, a.CommitEvery, a.FlushEvery = "connector-consumer-"+name, Changed, time.Minute, flush
		}
	}
	ts.add("buffering sink", role.Connector, "connect-archive", sink("archive", ts.duration(2*time.Minute, 10*time.Minute))).StartAll()
	paused := ts.add("paused sink", role.Connector, "connect-warehouse", sink("warehouse", 0))
	paused.StartAll()
	ts.fails(paused, diagnose.Stalled, func() { everyMember(paused.World, paused.Hang) })
}

// estateScore is how the verdicts on some estates compare with the truth.
type estateScore struct {
	// harmless counts the groups with nothing wrong, and the others those among them that were ever so judged.
	harmless, falseCriticals, falseWarnings int
	// faults counts the faults, and the others those that were found at all, at their full severity, and at the first look.
	faults, found, atSeverity, undecidable          int
	oldFaults, atFirstLook                          int
	delays                                          []time.Duration
	groups, rightRoles, wrongRoles, learningAtFirst int
	// complaints has an example of each kind of mistake, and how often it was made.
	complaints map[string][]string
}

// judged is the worst that was said of a tenant.
type judged struct {
	falseAlarm      *diagnose.Finding
	severity        diagnose.Severity
	foundAt         time.Duration
	learningAtFirst bool
	role            role.Role
}

func (j *judged) note(t *tenant, g *monitor.Group) {
	j.role = g.Role.Role
	j.learningAtFirst = j.learningAtFirst || t.Now == estatePast && g.Health == diagnose.HealthLearning
	for i := range g.Findings {
		switch f, faulty := &g.Findings[i], t.fault != "" && t.Now >= t.faultAt; {
		case f.Severity == diagnose.Info:
		case !faulty && (j.falseAlarm == nil || f.Severity > j.falseAlarm.Severity):
			j.falseAlarm = f
		case faulty && j.severity == 0:
			j.foundAt, j.severity = t.Now, f.Severity
		case faulty:
			j.severity = max(j.severity, f.Severity)
		}
	}
}

func (s *estateScore) add(seed uint64, t *tenant, j *judged) {
	complain := func(what, detail string) {
		s.complaints[t.kind+": "+what] = append(s.complaints[t.kind+": "+what], fmt.Sprint("seed ", seed, " ", detail))
	}
	count := func(n *int, holds bool) bool {
		if holds {
			*n++
		}
		return holds
	}
	s.groups++
	count(&s.rightRoles, j.role == t.role)
	if count(&s.wrongRoles, j.role != t.role && j.role != "") {
		complain("taken for "+string(j.role), "")
	}
	count(&s.learningAtFirst, j.learningAtFirst)
	count(&s.harmless, t.fault == "")
	if f := j.falseAlarm; f != nil {
		count(&s.falseCriticals, f.Severity == diagnose.Critical)
		count(&s.falseWarnings, f.Severity == diagnose.Warning)
		complain(fmt.Sprint("false ", f.Severity, " ", f.Kind), f.Sentence())
	}
	if !count(&s.faults, t.fault != "") {
		return
	}
	if !count(&s.found, j.severity > 0) {
		// Where no record tells of its life, a stopped service with a generated name cannot be told from a throwaway.
		count(&s.undecidable, j.role == role.Throwaway && t.faultAt < estatePast)
		complain("missed", fmt.Sprint("began ", t.faultAt-estatePast))
		return
	}
	if !count(&s.atSeverity, (j.severity == diagnose.Critical) == (t.fault != diagnose.Overdue)) {
		complain("only a "+j.severity.String(), fmt.Sprint("began ", t.faultAt-estatePast))
	}
	s.delays = append(s.delays, j.foundAt-max(t.faultAt, estatePast))
	if count(&s.oldFaults, t.faultAt < estatePast-15*time.Minute) && !count(&s.atFirstLook, j.foundAt == estatePast) {
		complain("not at the first look", fmt.Sprint("began ", t.faultAt-estatePast, ", found after ", j.foundAt-estatePast))
	}
}

func (s *estateScore) play(seed uint64, access func(*Observer)) {
	ts := &tenants{dice: newDice(seed)}
	ts.addServices()
	ts.addJobs()
	ts.addLeftovers()
	ts.addConnectors()
	estate := &Estate{Topics: []string{"primary.checkpoints.internal"}}
	for _, t := range ts.all {
		o := &Observer{World: t.World}
		access(o)
		estate.Observers = append(estate.Observers, o)
	}
	estate.Run(estatePast)
	memory, verdicts := monitor.NewMemory(nil), make([]judged, len(ts.all))
	for range estateWatch / refresh {
		state := memory.Fold(estate.Snapshot())
		for i, t := range ts.all {
			if g := state.Group(t.GroupName); g != nil {
				verdicts[i].note(t, g)
			}
		}
		estate.Run(refresh)
	}
	for i, t := range ts.all {
		s.add(seed, t, &verdicts[i])
	}
}

func TestMixedEstates(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, c := range []struct {
		offsetsTopic string
		access       func(*Observer)
		// maxFalseCriticals is of the 240 harmless groups of the whole simulation.
		maxFalseCriticals int
	}{
		{"open", func(*Observer) {}, 0},
		{"compacted", func(o *Observer) { o.CompactedUntil = estatePast - 10*time.Minute }, 7},
		{"closed", func(o *Observer) { o.NoOffsetsTopic = true }, 7},
	} {
		t.Run(c.offsetsTopic, func(t *testing.T) {
			t.Parallel()
			s := &estateScore{complaints: map[string][]string{}}
			for _, seed := range seeds(20) {
				s.play(seed, c.access)
			}
			for _, what := range slices.Sorted(maps.Keys(s.complaints)) {
				t.Logf("%d times %s; %s", len(s.complaints[what]), what, s.complaints[what][0])
			}
			t.Logf("%d groups: %d with the right role, %d with a wrong one, %d learning at the first look", s.groups, s.rightRoles, s.wrongRoles, s.learningAtFirst)
			t.Logf("%d harmless: %d false criticals, %d false warnings", s.harmless, s.falseCriticals, s.falseWarnings)
			t.Logf("%d faults: %d found, %d at the right severity, after %s; %d of %d old ones at the first look",
				s.faults, s.found, s.atSeverity, percentiles(s.delays), s.atFirstLook, s.oldFaults)
			if s.falseCriticals > c.maxFalseCriticals || s.found+s.undecidable < s.faults {
				t.Error("too many false criticals, or a fault missed")
			}
			if c.offsetsTopic == "open" && (s.atSeverity < s.faults || s.falseWarnings > s.harmless/50 || s.atFirstLook < s.oldFaults*95/100) {
				t.Error("with the offsets topic open, a fault has its severity, and an old one shows at once")
			}
		})
	}
}

package role

import "time"

// Services and throwaways.
const (
	// minSteadyMoves commits over minSteadyTime are the least that shows steady consuming: a few of Java's auto-commits.
	minSteadyMoves = 4
	minSteadyTime  = 15 * time.Second
	// longLife shows a service whatever its commits and its name. A console consumer is often left open for longer.
	longLife     = 10 * time.Minute
	longToolLife = time.Hour
	// shortLifeMemory is how long after one short life the group may still be a new service that has failed.
	shortLifeMemory = time.Hour
	// maxFirstCommitGap is how long a consumer that never joins may take from its first commit to its next.
	maxFirstCommitGap = 16 * time.Minute
)

// Batch jobs.
const (
	// minReturns is how often a group must have come back after an absence. Once may be an outage.
	minReturns = 2
	// minIdleShare is the least of its time that a batch job is away. A service with that much downtime has been noticed.
	minIdleShare = 0.2
	// maxBatchRun is the longest run that is suspected of being a batch job's before there is a schedule.
	maxBatchRun = time.Hour
	// minAbsence is longer than a deploy keeps a service away.
	minAbsence = time.Minute
	// outgrowFactor is how many times longer than all before a run must be to show that the group now stays.
	outgrowFactor = 4
	// Among minGapsForOutlier gaps, one that is outlierFactor times the next longest was an incident.
	minGapsForOutlier = 5
	outlierFactor     = 3
	// A job is overdue after its longest gap and as long again, but for long gaps half as long again is enough.
	// minLateness allows for a scheduler and a start-up.
	fullLatenessUpTo = time.Hour
	minLateness      = time.Minute
)

// Successors.
const (
	// maxHandover is how long two groups of like name may run side by side, and maxMigration that for a later version.
	maxHandover  = 15 * time.Minute
	maxMigration = 24 * time.Hour
	// maxSiblings is how many of the groups of one name are considered, the newest first.
	maxSiblings = 16
)

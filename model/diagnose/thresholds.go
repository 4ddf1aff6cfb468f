package diagnose

import (
	"time"

	"lagtop/model/history"
)

// Stalls and stops. How long a commit may usually take is in package history.
const (
	// restartTime is what a consumer is given to come back after it left, and a new owner to start.
	restartTime = 30 * time.Second
	// longerThanRestart is a wait that no restart explains.
	longerThanRestart = 2 * restartTime
	// longerThanAnyCommit is a wait that no commit interval or rebalance timeout explains, by Kafka's defaults.
	longerThanAnyCommit = 2 * history.AssumedCommitInterval
	// minBlockedTime is the shortest stall of an owner that goes on committing: three of Java's auto-commits.
	minBlockedTime = 15 * time.Second
	// minSilentTime is the shortest stall of an owner that commits nothing, which may be a long pause.
	minSilentTime = 30 * time.Second
	// defaultSessionTimeout is Kafka's, and stands in where a group's own is unknown. Static members usually have a longer one.
	defaultSessionTimeout = 45 * time.Second
	staticSessionTimeout  = 2 * time.Minute
	// minCommitsElsewhere is how many commits on other partitions show that owners pass one over, however briefly each stays.
	minCommitsElsewhere = 3
	// crashLoopOwners is how many owners in a row must fail at one commit. A deploy and its rollback make two.
	crashLoopOwners = 3
	// maxCrashLoopPause is the longest between two rounds of a crash loop. Kubernetes backs off for five minutes.
	maxCrashLoopPause = 5*time.Minute + restartTime
	// maxDatingTime is how long a group's past and the age of its backlog are waited for. Without them a leftover would look stopped.
	maxDatingTime = 2 * time.Minute
	// inactiveAfter is how long without a member or a commit makes a leftover. Anything that runs daily is back by then.
	inactiveAfter = 24 * time.Hour
	// retiredFactor is how many times overdue a batch job must be, too, to be a leftover.
	retiredFactor = 3
	// resetMemory is how long after a reset a group that nobody runs is not called ok, although nothing waits.
	resetMemory = 10 * time.Minute
)

// Backlogs.
const (
	// minBacklogAge is how old a backlog must be to be worth a word.
	minBacklogAge = 10 * time.Second
	// minGainShare is the least of its pace by which a consumer must gain. Less is as likely to be a steady delay.
	minGainShare = 0.1
	// clearLossShare is the share of its pace by which a consumer must lose for that to show before it is a trend.
	clearLossShare = 0.2
	// A hot partition takes hotFactor times its topic's median input, and hotLead times that of the next.
	hotFactor, hotLead = 3, 2
	// slowShare is the most that a slow member consumes, as a share of what the others typically do.
	slowShare = 0.7
)

// Retention.
const (
	// urgentLoss is how near a loss must be to be critical, however little of the retention is used.
	urgentLoss = time.Hour
	// nearLoss is how near it must be for a warning, once usedShare of the retention is used. It spans a weekend.
	nearLoss  = 48 * time.Hour
	usedShare = 0.5
	// maxForecast bounds a forecast, and minAgeing is the slowest at which a backlog counts as getting older.
	maxForecast = 100 * 24 * time.Hour
	minAgeing   = 0.01
)

// Transactions and assignments.
const (
	// minTransactionWait is the shortest worth a word. Any busy producer of transactions has one open at any moment.
	minTransactionWait = 5 * time.Second
	// maxCheckpoint is how long an ordinary transaction may be open, where it lasts from one checkpoint to the next.
	maxCheckpoint = 10 * time.Minute
	// maxShortTransaction is that where transactions are seen to be short. Kafka's default transaction.timeout.ms is a minute.
	maxShortTransaction = 90 * time.Second
	// metadataTime is how long members may take to notice a new partition: metadata.max.age.ms and a rebalance.
	metadataTime = 5*time.Minute + restartTime
)

// The order of groups that are in trouble. A point of harm is worth ten times the lag, or ten times its age.
const (
	harmOfLossSoon  = 6
	harmOfLoss      = 3
	harmOfGrowth    = 1
	harmOfFreshness = 1.5
	// freshFor is how long trouble counts as just begun, and so as what somebody has been paged for.
	freshFor = time.Hour
	// harmStep is the least change that moves a group in the list.
	harmStep = 0.5
)

// Jumps of commits.
const (
	// skipMemory is how long somebody else's skip is a warning. The offsets topic is read that far back.
	skipMemory = time.Hour
	// nearStartShare is how far from the log's start, as a share of a rewind, the first commit of a consumer that began there may be.
	nearStartShare = 0.1
	// maxReadRate is more records a second than an application works off on one partition.
	maxReadRate = 200_000
)

// Causes that further requests tell apart.
const (
	// maxTransactionTimeout is Kafka's default transaction.max.timeout.ms.
	maxTransactionTimeout = 15 * time.Minute
	// A quota holds a rate that is between these shares of it. Brokers allow bursts of ten
	// seconds, and withhold a whole answer that would exceed it, so large fetches stay well under it.
	minQuotaShare, maxQuotaShare = 0.5, 1.5
	// hotKeyShare is the share of a sample, of at least minSampledRecords, above which one key dominates.
	hotKeyShare       = 0.5
	minSampledRecords = 20
	// minImbalance is how many partitions more than another a member must have for its assignment to be lopsided.
	minImbalance = 2
	// wideMargin is the margin of a time to catch up from which it is given as a range.
	wideMargin = 0.15
)

// A silence is worth a word after minSilence, and silenceFactor times the topic's longest usual pause.
const (
	minSilence    = time.Minute
	silenceFactor = 10
)

// A broker is a shared cause if at least minSharingGroups of its groups, and sharingShare of them,
// went wrong there togetherWithin a while, and no more than maxTroubledElsewhere of the other brokers' did.
const (
	minSharingGroups     = 3
	sharingShare         = 0.5
	maxTroubledElsewhere = 0.25
	togetherWithin       = 10 * time.Minute
)

package history

import "time"

// How long a commit may stand still.
const (
	// MinWatch is how long a commit is watched before its standing still means anything. It is two of Java's auto-commits.
	MinWatch = 10 * time.Second
	// AssumedCommitInterval is assumed of a group whose own interval is unknown. It is Kafka's default max.poll.interval.ms.
	AssumedCommitInterval = 5 * time.Minute
	// overdueFactor is how many commit intervals a record may wait: one for its turn, and two that may go wrong.
	overdueFactor = 3
	// maxUsualTransaction is how long a record may have been hidden in its transaction. Producers end one at each commit or checkpoint.
	maxUsualTransaction = AssumedCommitInterval
	// habitMemory is how long a slow commit is taken as a sign of the group's habits. Many loads repeat daily.
	habitMemory = 24 * time.Hour
	// maxSingleWait is the most that one long wait adds to the commit interval. A longer one may have been an incident.
	maxSingleWait = 30 * time.Second
	// minWaits is how many waits bound the interval of a group whose records come far apart.
	minWaits = 12
	// revokeTime is how long before the end of a rebalance its members may have committed because of it.
	revokeTime = 5 * time.Second
	// minArrivals is in how many refreshes unreadable offsets must have come before some are taken for
	// records. It takes twice as many where transactions have been seen, which may all have aborted.
	minArrivals = 3
	// minMemberlessCommits is how many commits without members show a consumer that does not join. Fewer may be resets.
	minMemberlessCommits = 3
	// maxBufferTime is the longest that a consumer is taken to hold records by habit. Sinks often close a file every hour.
	maxBufferTime = time.Hour
	// minBufferedStep is the fewest offsets that a commit must pass for the time before it to have been spent buffering.
	minBufferedStep = 3
	// standaloneMemory is how recent three commits without members must be to show a consumer that never joins.
	standaloneMemory = 4 * AssumedCommitInterval
)

// When a lag is a backlog, and when that grows.
const (
	// backlogTime is how much of its input a commit must leave unread for a partition to have a backlog.
	backlogTime = 5 * time.Second
	// shortestWindow is the narrowest of the windows in which residual lags are compared.
	shortestWindow = 30 * time.Second
	// longestBurst is for how long more may come in than goes out before that is a trend.
	longestBurst = 3 * shortestWindow
	// minGainSpan is the least time that commits must span to show a gain: one of Java's auto-commits.
	minGainSpan = 5 * time.Second
	// minShortfall is the share of the input that must go unconsumed to count. Less is within the error of the rates.
	minShortfall = 0.02
	// recoveredShare is the share of its lasting input at which a consumer is surely gaining.
	recoveredShare = 1.25
	// minRisingCommits is how many commits from before the watch must each leave more than the last. One burst makes two.
	minRisingCommits = 4
	// maxPastDelay is how long into the watch the commits from before it are still of use.
	maxPastDelay = 2 * rateWindow
	// maxETA is the longest time to catch up that is not shown as never.
	maxETA = 365 * 24 * time.Hour
	// maxReordering is by how many offsets, beyond a window's input, a member's own commits may arrive out of order.
	maxReordering = 100
)

// Rates.
const (
	// rateWindow is what a rate is averaged over.
	rateWindow = time.Minute
	// minRateWindow is the shortest time that gives a rate. Under it, the timing of the requests decides the figure.
	minRateWindow = 400 * time.Millisecond
	// A time to catch up is averaged over one etaMemoryShare'th of itself, and over rateWindow at most.
	etaMemoryShare = 4
	// minSteadyArrivals is in how many refreshes records must have come for a topic's input to be steady.
	minSteadyArrivals = 8
	// gapMemory is over about how many arrivals a long pause of the input is forgotten.
	gapMemory = 200
)

// When the time between two refreshes is a break in the watch.
const (
	// breakFactor is how many usual steps make a break, if they come to minBreak.
	breakFactor = 3
	minBreak    = 10 * time.Second
	// maxFirstStep stands in until there is a usual step.
	maxFirstStep = 90 * time.Second
)

package recording

// column is the number under which a field's values are stored.
type column uint8

// The columns of the format. A number is never changed or used again. A new
// field gets the next one, and a new version, so that an older lagtop refuses the
// file at once. In an older recording its column is absent, so it reads as its guess.
const (
	// colStrings is the bytes of the block's texts, one after the other.
	colStrings          column = 0
	colFailure          column = 1
	colCluster          column = 2
	colInterval         column = 3
	colMidway           column = 4
	colPolicy           column = 5
	colLimitsPattern    column = 6
	colMaxLag           column = 7
	colMaxAge           column = 8
	colMute             column = 9
	colMustRun          column = 10
	colTime             column = 11
	colClusterID        column = 12
	colBrokers          column = 13
	colBrokerID         column = 14
	colBrokerAddress    column = 15
	colTopics           column = 16
	colProblems         column = 17
	colProblem          column = 18
	colGroups           column = 19
	colGroupReadAt      column = 20
	colRows             column = 21
	colTopicName        column = 22
	colTopicID          column = 23
	colTopicInternal    column = 24
	colLeaders          column = 25
	colLeader           column = 26
	colRetentionTime    column = 27
	colRetentionBytes   column = 28
	colGroupName        column = 29
	colGroupStatus      column = 30
	colGroupType        column = 31
	colProtocolType     column = 32
	colGroupState       column = 33
	colCoordinator      column = 34
	colAssignor         column = 35
	colGroupEpoch       column = 36
	colAssignmentEpoch  column = 37
	colMembersHidden    column = 38
	colMembers          column = 39
	colMemberID         column = 40
	colClientID         column = 41
	colHost             column = 42
	colInstanceID       column = 43
	colSubscriptions    column = 44
	colSubscription     column = 45
	colPattern          column = 46
	colAssigned         column = 47
	colTarget           column = 48
	colMemberEpoch      column = 49
	colUnreadable       column = 50
	colPartitionTopic   column = 51
	colPartitionNumber  column = 52
	colOwner            column = 53
	colEnd              column = 54
	colStart            column = 55
	colStable           column = 56
	colCommitted        column = 57
	colFault            column = 58
	colCommittedAt      column = 59
	colShared           column = 60
	colShareLag         column = 61
	colUnsubscribed     column = 62
	colStale            column = 63
	colRowReadAt        column = 64
	colNothingToRead    column = 65
	colEstimated        column = 66
	colAtLeast          column = 67
	colUndated          column = 68
	colInTransaction    column = 69
	colOffsetBytes      column = 70
	colHeadTime         column = 71
	colClosed           column = 72
	colHorizon          column = 73
	colSkipped          column = 74
	colOffsetsRetention column = 75
	colCoverage         column = 76
	colCoverageStretch  column = 77
	colCoverageSince    column = 78
	colCoverageReadAt   column = 79
	colRecords          column = 80
	colCommits          column = 81
	colCommitsGroup     column = 82
	colEmptySince       column = 83
	colTrails           column = 84
	colTrailAt          column = 85
	colTrailOffset      column = 86
	colTrailSince       column = 87
	colTrailGaps        column = 88
	colRecordKind       column = 89
	colRecordGroup      column = 90
	colRecordStretch    column = 91
	colRecordOffset     column = 92
	colRecordTime       column = 93
	colRecordDeleted    column = 94
	colRecordEpoch      column = 95
	colRecordAssignor   column = 96
	colRecordLeader     column = 97
	colRecordStateAt    column = 98
	colRecordMembers    column = 99
	colSessionTimeout   column = 100
	colRebalanceTimeout column = 101
	colPreviousEpoch    column = 102
	colReconciling      column = 103

	// Version 2.
	colPlacement        column = 104
	colCoverageTimedOut column = 105
	colCoverageFailure  column = 106
	colStatedRole       column = 107
	colRunsEvery        column = 108
	colNewest           column = 109
	colTrailMoveGaps    column = 110
	colTrailStep        column = 111
	colPast             column = 112
	colPastGroup        column = 113
	colPastPending      column = 114
	colMirroredFrom     column = 115
	colPastPartitions   column = 116
	colPastCommits      column = 117
	colPastCommitAt     column = 118
	colPastCommitOffset column = 119
	colPastCommitEnd    column = 120
	colIdleSince        column = 121
	colComplete         column = 122
	colLastClientID     column = 123
	colRuns             column = 124
	colRunFrom          column = 125
	colRunTo            column = 126
	colRunJoined        column = 127
	colRunMoves         column = 128
	colRunIdleBefore    column = 129

	columnCount = 130
)

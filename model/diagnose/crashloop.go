package diagnose

// crashLoop: one owner after another takes a partition over and gets no further. It
// is a stall, and holds through the pauses of the loop, in which the group may be empty.
func crashLoop(g *Group) *Finding {
	if g.SinceRebalance() >= maxCrashLoopPause {
		return nil
	}
	looping := g.rows(func(r row) bool { return ownersKeepFailing(r) && g.outlastsRestarts(r) && !r.MayBeMarkers })
	if len(looping) == 0 {
		return nil
	}
	worst := looping.longestWait()
	return &Finding{
		Kind: Stalled, Severity: Critical, Scope: looping.withWorst(worst), Member: worst.Owner,
		Evidence: g.stallOf(looping, ownersCrash),
	}
}

// ownersKeepFailing takes twice as many owners where they have backlogs elsewhere, which a crash loop itself brings about.
func ownersKeepFailing(r row) bool {
	if r.SinceOwnerBusy > restartTime {
		return r.NewOwners >= crashLoopOwners
	}
	return r.NewOwners >= 2*crashLoopOwners
}

func (g *Group) outlastsRestarts(r row) bool {
	return r.WaitConfirmed && r.Waited > max(longerThanRestart, r.MaxWait())
}

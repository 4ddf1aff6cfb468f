package chart

import (
	"slices"
	"time"
)

// cursorSteps is how many moves take the cursor across a chart.
const cursorSteps = 60

// Viewport is the span and the cursor that the user has chosen, which all lag charts share. The zero Viewport fits each chart to its past.
type Viewport struct {
	// Span is zero until it has been chosen, and cursor while there is none.
	Span   time.Duration
	cursor time.Time
	// Group is the one whose chart was last drawn, in drawn. Whoever draws the screen clears it first.
	Group string
	drawn window
}

// Widen shows the next longer span, if there is one.
func (v *Viewport) Widen() { v.zoom(1) }

// Narrow shows the next shorter one.
func (v *Viewport) Narrow() { v.zoom(-1) }

func (v *Viewport) zoom(by int) {
	all := windows(v.drawn.to)
	i := slices.IndexFunc(all, func(w window) bool { return w.span >= v.drawn.span })
	v.drawn = all[min(max(i+by, 0), len(all)-1)]
	v.Span = v.drawn.span
	if v.cursor.Before(v.drawn.from()) {
		v.cursor = time.Time{}
	}
}

// Earlier moves the cursor back, from the present at first.
func (v *Viewport) Earlier() {
	if v.cursor.IsZero() {
		v.cursor = v.drawn.to.Truncate(v.cursorStep())
		if v.drawn.to.Sub(v.cursor) >= v.cursorStep()/2 {
			return
		}
	}
	if earlier := v.cursor.Add(-v.cursorStep()); !earlier.Before(v.drawn.from()) {
		v.cursor = earlier
	}
}

// Later moves the cursor on, and takes it away at the present.
func (v *Viewport) Later() {
	if v.cursor.IsZero() {
		return
	}
	v.cursor = v.cursor.Add(v.cursorStep())
	if v.cursor.After(v.drawn.to) {
		v.cursor = time.Time{}
	}
}

func (v *Viewport) cursorStep() time.Duration { return max(time.Second, v.drawn.span/cursorSteps) }

// show notes that a group's chart is drawn, by default in that window, and returns the one to use. v may be nil.
func (v *Viewport) show(group string, w window) (_ window, cursor time.Time) {
	if v == nil {
		return w, cursor
	}
	if v.Span > 0 {
		w = windowSince(w.to.Add(-v.Span), w.to)
	}
	if v.cursor.Before(w.from()) || v.cursor.After(w.to) {
		v.cursor = time.Time{}
	}
	v.Group, v.drawn = group, w
	return w, v.cursor
}

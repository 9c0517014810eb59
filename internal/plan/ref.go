package plan

// Ref is how a streams.Plan points to the plan that it outlines. It shows nothing to code outside this module.
type Ref struct{ plan *Plan }

// RefTo returns a reference to p.
func RefTo(p *Plan) Ref { return Ref{p} }

// Of returns the plan behind a reference, or nil for the zero Ref.
func Of(ref Ref) *Plan { return ref.plan }

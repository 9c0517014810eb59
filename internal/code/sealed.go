package code

// Sealed holds the code of a streams.Plan, which embeds it. It exports nothing, so only this module can look inside.
type Sealed struct{ plan *Plan }

func (s *Sealed) sealed() *Sealed { return s }

// Holder is a *streams.Plan.
type Holder interface{ sealed() *Sealed }

// Of returns a plan's code, or nil if the planner did not make the plan.
func Of(plan Holder) *Plan { return plan.sealed().plan }

// Seal puts code into a plan.
func Seal(plan Holder, code *Plan) { plan.sealed().plan = code }

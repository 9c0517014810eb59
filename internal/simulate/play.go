package simulate

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gerun/gerun/internal/device"
)

// Outcome is how some steps went. Times are in seconds.
type Outcome struct {
	Steps   int
	Seconds float64
	// Streams go by the plan's. Peers and FLOPs go by device.
	Streams, Peers []Use
	Host           Use
	FLOPs          []float64
}

// Use is the time for which a stream or a link was at work, and the bytes that it moved.
type Use struct{ Busy, Bytes float64 }

// mostSeconds is about thirty years, which a time.Duration still holds.
const mostSeconds = 1e9

var errTooSlow = errors.New("the device is so slow that the simulation would pass thirty years")

// Pipeline plays the steps over and over, with up to inFlight under way. Each stream takes them in order, so one step's
// late streams and devices work beside the next one's early ones.
func Pipeline(ctx context.Context, spec device.Spec, steps []*Step, inFlight int) (Outcome, error) {
	// Enough for the filling and draining to matter little, in about a second.
	const mostSteps, enoughActions = 1000, 1_000_000
	rounds := 1
	if inFlight > 1 {
		actions := 0
		for _, s := range steps {
			actions += s.actions()
		}
		rounds = max(min(mostSteps/len(steps), enoughActions/actions), (8+len(steps)-1)/len(steps))
	}
	p := newPlayer(spec, slices.Repeat(steps, rounds), inFlight)
	return p.play(ctx)
}

// player runs scripts in virtual time.
type player struct {
	costs    device.Costs
	steps    []*Step
	inFlight int
	// trace, if set, hears of each action as it ends.
	trace func(script int, a *action, start, end float64)

	now     float64
	cursors []cursor // by script
	// arrivals has, by step and message, when it comes. Until it is sent, that is never.
	arrivals [][]float64
	chips    []chip
	host     link
	peers    []link
	outcome  Outcome
}

// cursor is a script's place.
type cursor struct {
	step, next int
	// begun says that the next action is under way, since start. It goes on until that time has come and its job is done.
	begun        bool
	start, until float64
	job          *job
}

func newPlayer(spec device.Spec, steps []*Step, inFlight int) *player {
	costs := spec.Costs()
	p := &player{
		costs: costs, steps: steps, inFlight: inFlight,
		cursors: make([]cursor, len(steps[0].scripts)), arrivals: make([][]float64, len(steps)),
		host:    link{wire: costs.Host, free: make([]float64, spec.CopyEngines)},
		outcome: Outcome{Streams: make([]Use, len(steps[0].Plan.Streams)), FLOPs: make([]float64, spec.Devices)},
	}
	for range spec.Devices {
		p.chips, p.peers = append(p.chips, chip{costs: costs}), append(p.peers, link{wire: costs.Peer, free: []float64{0}})
	}
	return p
}

func (p *player) play(ctx context.Context) (Outcome, error) {
	for {
		for moved := true; moved; {
			moved = false
			for script := range p.cursors {
				moved = p.advance(script) || moved
			}
		}
		if p.outcome.Steps == len(p.steps) {
			break
		}
		next := p.nextChange()
		if !(next <= mostSeconds) {
			return Outcome{}, errTooSlow
		}
		if err := ctx.Err(); err != nil {
			return Outcome{}, err
		}
		for i := range p.chips {
			p.chips[i].work(p.now, next)
		}
		p.now = next
	}
	p.outcome.Seconds, p.outcome.Host = p.now, p.host.Use
	for _, peer := range p.peers {
		p.outcome.Peers = append(p.outcome.Peers, peer.Use)
	}
	return p.outcome, nil
}

func (p *player) nextChange() float64 {
	next := math.Inf(1)
	for i := range p.chips {
		next = min(next, p.chips[i].share(p.now))
	}
	for _, c := range p.cursors {
		if c.until > p.now {
			next = min(next, c.until)
		}
	}
	return next
}

// advance takes a script as far as it can go now, and reports whether it moved.
func (p *player) advance(script int) (moved bool) {
	c := &p.cursors[script]
	for ; c.step < min(len(p.steps), p.outcome.Steps+p.inFlight); moved = true {
		step := p.steps[c.step]
		if c.next == len(step.scripts[script]) {
			if script == len(step.Plan.Streams)+takeResults {
				p.arrivals[c.step] = nil
				p.outcome.Steps++
			}
			c.step, c.next = c.step+1, 0
			continue
		}
		a := &step.scripts[script][c.next]
		if !c.begun {
			p.begin(script, a)
		}
		if !p.ended(script, a) {
			break
		}
		p.account(script, a)
		c.next, c.begun, c.job = c.next+1, false, nil
	}
	return moved
}

func (p *player) begin(script int, a *action) {
	c := &p.cursors[script]
	step := p.steps[c.step]
	c.begun, c.start, c.until = true, p.now, p.now
	switch a.kind {
	case kernel, merge:
		c.until += p.costs.Launch
	case hostTransfer:
		c.start, c.until = p.host.book(p.now, a.bytes)
	case peerTransfer:
		c.start, c.until = p.peers[step.deviceOf(script)].book(p.now, a.bytes)
	case send:
		p.arrivalsOf(c.step)[a.message] = p.now + step.messages[a.message].delay
	}
}

// ended reports whether an action is over. A kernel whose launch is over joins its chip's queue here.
func (p *player) ended(script int, a *action) bool {
	c := &p.cursors[script]
	if a.kind == wait {
		c.until = p.arrivalsOf(c.step)[a.message]
	}
	if c.until > p.now {
		return false
	}
	if c.job == nil && (a.kind == kernel || a.kind == localCopy) && p.costs.Busy(a.flops, a.bytes, 1) > 0 {
		c.job = &job{flops: a.flops, bytes: a.bytes, left: 1}
		if a.kind == kernel {
			c.job.fill = p.costs.Fill(a.flops)
		}
		on := &p.chips[p.steps[c.step].deviceOf(script)]
		on.running = append(on.running, c.job)
	}
	return c.job == nil || c.job.done
}

func (p *player) account(script int, a *action) {
	c := &p.cursors[script]
	if a.kind != send && a.kind != wait && script < len(p.outcome.Streams) {
		use := &p.outcome.Streams[script]
		use.Busy, use.Bytes = use.Busy+(p.now-c.start), use.Bytes+a.bytes
		p.outcome.FLOPs[p.steps[c.step].deviceOf(script)] += a.flops
	}
	if p.trace != nil {
		p.trace(script, a, c.start, p.now)
	}
}

func (p *player) arrivalsOf(step int) []float64 {
	if p.arrivals[step] == nil {
		p.arrivals[step] = slices.Repeat([]float64{math.Inf(1)}, len(p.steps[step].messages))
	}
	return p.arrivals[step]
}

package streams

import (
	"math"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/analysis"
	"github.com/gerun/gerun/tensor"
)

// cut gives each unit of the root frame its device: the one that its nodes name, or if none names any, one of
// consecutive stages that take about as long as each other. A loop stays whole.
func (s *scheduler) cut(devices int) {
	if devices == 1 {
		return
	}
	named := false
	for _, u := range s.Root.Units {
		for _, n := range u.Nodes() {
			s.devices[u.ID], named = max(s.devices[u.ID], n.Device), named || n.Device > 0
		}
	}
	if !named {
		s.cutEvenly(devices)
	}
	for _, u := range s.Root.Units {
		s.devices[u.ID] = s.devices[s.leaderOf(u).ID]
	}
}

// cutEvenly ends each stage where the slowest of it, its link and the stages after it is fastest, since that sets the
// pace of a pipeline. Of cuts that are nearly as good, it takes the one that sends least.
func (s *scheduler) cutEvenly(devices int) {
	const weightOfTransfer, secondsPerByte = 0.1, 1e-13
	steps := order(s.Root, nil)
	crossing := s.crossingBytes(steps)
	before := make([]float64, len(steps)+1)
	for i, step := range steps {
		before[i+1] = before[i] + s.estimates[step.ID].total
	}
	begin := 0
	for device := range devices {
		end, least, later := len(steps), math.Inf(1), float64(devices-1-device)
		for at := begin + 1; at < len(steps) && later > 0; at++ {
			transfer := s.costs.Peer.Seconds(crossing[at])
			pace := max(before[at]-before[begin], (before[len(steps)]-before[at])/later, transfer)
			if score := pace + weightOfTransfer*transfer + secondsPerByte*crossing[at]; score < least {
				end, least = at, score
			}
		}
		for _, step := range steps[begin:end] {
			for _, u := range step.units() {
				s.devices[u.ID] = device
			}
		}
		begin = end
	}
}

// handleBytes keeps a cut from parting the users of a handle, which cannot go from one machine to another.
const handleBytes = 1e14

// crossingBytes returns, for each step, the bytes that those before it have made and that it or a later one reads.
func (s *scheduler) crossingBytes(steps []step) []float64 {
	madeAt, lastRead := map[*analysis.Unit]int{}, map[value]int{}
	var values []value
	for position, step := range steps {
		for _, u := range step.units() {
			madeAt[u] = position
			for _, n := range u.Nodes() {
				for _, port := range n.Inputs() {
					v := valueAt(port)
					if _, seen := lastRead[v]; !seen {
						values = append(values, v)
					}
					lastRead[v] = position
				}
			}
		}
	}
	crossing := make([]float64, len(steps)+1)
	for _, v := range values {
		if at, made := madeAt[s.Unit(v.node).In(s.Root)]; made && at < lastRead[v] {
			bytes := analysis.Bytes(expected([]graph.Port{v.node.Out(v.index)})...)
			if v.node.Out(v.index).Desc().DType == tensor.Opaque && !everywhere(v.node) {
				bytes = handleBytes
			}
			crossing[at+1] += bytes
			crossing[lastRead[v]+1] -= bytes
		}
	}
	for i := range steps {
		crossing[i+1] += crossing[i]
	}
	return crossing
}

package gerun

import "iter"

// ReadAhead has Map read its source on a goroutine of its own, at most that many batches ahead of the step that is
// running, so that reading overlaps computing. Other runs ignore it.
//
// The source may still reuse its tensors, since each batch is copied. When the caller breaks or the context ends, the
// batches that were read ahead are lost. Map then returns without waiting for the source, whose next yield returns false.
func ReadAhead(batches int) RunOption { return func(s *runSettings) { s.readAhead = batches } }

// copied yields batches that stay valid when the source goes on.
func copied(source iter.Seq2[Feeds, error]) iter.Seq2[Feeds, error] {
	return func(yield func(Feeds, error) bool) {
		for feeds, err := range source {
			copies := make(Feeds, len(feeds))
			for name, t := range feeds {
				if t != nil {
					t = t.Clone()
				}
				copies[name] = t
			}
			if !yield(copies, err) {
				return
			}
		}
	}
}

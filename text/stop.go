package text

import "strings"

// stopper ends a text before the first of some strings, which may arrive in parts.
type stopper struct {
	stops []string
	held  string
}

// add returns the text that is now known to come before any stop, and whether one has come.
func (s *stopper) add(text string) (safe string, stopped bool) {
	text = s.held + text
	end := len(text)
	for _, stop := range s.stops {
		if at := strings.Index(text, stop); at >= 0 {
			end, stopped = min(end, at), true
		}
	}
	if stopped {
		s.held = ""
		return text[:end], true
	}
	for _, stop := range s.stops {
		for at := max(len(text)-len(stop), 0); at < end; at++ {
			if strings.HasPrefix(stop, text[at:]) {
				end = at
			}
		}
	}
	s.held = text[end:]
	return text[:end], false
}

package analysis

import (
	"strconv"
	"strings"
)

const pinPrefix = "compute/"

// PinLabel is the stream label that holds a node on one compute stream of its device. It is also that stream's name.
func PinLabel(stream int) string { return pinPrefix + strconv.Itoa(stream) }

// PinnedTo undoes PinLabel. It reports false for any other label.
func PinnedTo(label string) (stream int, pinned bool) {
	digits, found := strings.CutPrefix(label, pinPrefix)
	if !found {
		return 0, false
	}
	stream, err := strconv.Atoi(digits)
	return stream, err == nil && stream >= 0
}

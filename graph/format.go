package graph

import (
	"fmt"
	"strings"
)

// Format is the order of an image tensor's axes. The zero value means none is stated.
type Format string

const (
	// NCHW is batch, channels, height, width.
	NCHW Format = "NCHW"
	// NHWC is batch, height, width, channels.
	NHWC Format = "NHWC"
	// NC1HWC0 is float16 in five dimensions: the channels are cut into C1 blocks of C0 = 16, padded with zeros.
	NC1HWC0 Format = "NC1HWC0"
)

// ParseFormat reads a format's name, in either case.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToUpper(name)); format {
	case NCHW, NHWC, NC1HWC0:
		return format, nil
	default:
		return "", fmt.Errorf("%q is not a format; use NCHW, NHWC or NC1HWC0", name)
	}
}

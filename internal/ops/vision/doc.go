// Package vision has the ops on images and boxes: decoding, resizing, sampling, colour and non-maximum suppression.
package vision

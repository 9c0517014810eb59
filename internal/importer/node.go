package importer

import (
	"slices"
)

// Attributes holds a node's attributes as Go values: an int64, float32, bool or string, a slice of one of those,
// an EmptyList, or a value that only its own format knows.
type Attributes map[string]any

// EmptyList is a list whose file does not say what kind of items it would have.
type EmptyList struct{}

// Node is a node of a model that is being mapped.
//
// Files leave out attributes that have their default value, so each getter takes the default, and those of lists give nil.
// An attribute of the wrong kind fails the node, and so does one that the mapping never asks for.
type Node struct {
	*Builder
	attributes Attributes
	read       map[string]bool
}

// NewNode gives a builder the attributes of its node.
func NewNode(b *Builder, attributes Attributes) *Node {
	return &Node{Builder: b, attributes: attributes, read: map[string]bool{}}
}

// Attributes returns all the attributes, without counting them as read.
func (n *Node) Attributes() Attributes { return n.attributes }

// Given reports whether the node has the attribute.
func (n *Node) Given(name string) bool { return n.attributes[name] != nil }

// Ignore accepts attributes that cannot change this op's result.
func (n *Node) Ignore(names ...string) {
	for _, name := range names {
		if n.Given(name) {
			n.read[name] = true
		}
	}
}

// Require fails the node unless it has the attributes.
func (n *Node) Require(names ...string) {
	for _, name := range names {
		if !n.Given(name) {
			n.Fail("attribute %q is missing", name)
		}
	}
}

// CheckAllRead fails the node if it has an attribute that the mapping has not dealt with, and that is not harmless on any op.
func (n *Node) CheckAllRead(harmless func(name string) bool) {
	var unread []string
	for name := range n.attributes {
		if !n.read[name] && !harmless(name) {
			unread = append(unread, name)
		}
	}
	if len(unread) > 0 {
		n.Fail("attribute %q is not supported", slices.Min(unread))
	}
}

// Attribute reads an attribute that must be a T.
func Attribute[T any](n *Node, name string, otherwise T) T {
	n.Ignore(name)
	if value, ok := n.attributes[name].(T); ok {
		return value
	}
	if n.Given(name) {
		n.Fail("attribute %q has the wrong kind of value", name)
	}
	return otherwise
}

// List reads a list of T, which the caller may change.
func List[T any](n *Node, name string) []T {
	if _, empty := n.attributes[name].(EmptyList); empty {
		n.Ignore(name)
		return nil
	}
	return slices.Clone(Attribute[[]T](n, name, nil))
}

// Integer reads an integer.
func (n *Node) Integer(name string, otherwise int) int { return int(n.Int64(name, int64(otherwise))) }

// Int64 reads an integer that needs 64 bits on every machine.
func (n *Node) Int64(name string, otherwise int64) int64 { return Attribute(n, name, otherwise) }

// Float reads a number.
func (n *Node) Float(name string, otherwise float32) float32 { return Attribute(n, name, otherwise) }

// Text reads a string.
func (n *Node) Text(name, otherwise string) string { return Attribute(n, name, otherwise) }

// Flag reads a boolean, or an integer that stands for true unless it is zero.
func (n *Node) Flag(name string, otherwise bool) bool {
	if _, numeric := n.attributes[name].(int64); numeric {
		return n.Int64(name, 0) != 0
	}
	return Attribute(n, name, otherwise)
}

// Integers reads a list of integers.
func (n *Node) Integers(name string) []int { return Convert[int](n.Int64s(name)) }

// Int64s reads a list of integers that need 64 bits on every machine.
func (n *Node) Int64s(name string) []int64 { return List[int64](n, name) }

// Floats reads a list of numbers.
func (n *Node) Floats(name string) []float32 { return List[float32](n, name) }

// Texts reads a list of strings.
func (n *Node) Texts(name string) []string { return List[string](n, name) }

// Choice reads a string that must be one of the choices, of which the first is the default.
func (n *Node) Choice(name string, choices ...string) string {
	value := n.Text(name, choices[0])
	if !slices.Contains(choices, value) {
		n.Fail("%s %q is not supported", name, value)
		return choices[0]
	}
	return value
}

// Named reads a string that stands for one of some values.
func Named[T any](n *Node, name, otherwise string, values map[string]T) T {
	text := n.Text(name, otherwise)
	value, ok := values[text]
	if !ok {
		n.Fail("%s %q is not supported", name, text)
	}
	return value
}

type integer interface {
	int | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Convert gives a list of integers another type, keeping their low bits. It makes an empty list nil.
func Convert[To, From integer](values []From) []To {
	converted := slices.Grow([]To(nil), len(values))
	for _, v := range values {
		converted = append(converted, To(v))
	}
	return converted
}

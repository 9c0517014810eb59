package main

import "math"

// An opcode is a step that every target can take on all lanes of a register.
type opcode int

const (
	opConstant  opcode = iota
	opParameter        // the same for a whole row
	opLoad

	opAdd
	opSub
	opMul
	opDiv
	opMulAdd    // a*b + c
	opAtLeast   // the greater of a and a bound b that is not NaN; a's NaN is kept
	opAtMost    // the lesser, likewise
	opGreatest  // the greater of a and b, or NaN if either is
	opLeast     // the lesser, likewise
	opWhereLess // c if a < b, else d
	opWhereLessEqual
	opWhereEqual
	opSqrt
	opRound
	opFloor
	opCeil

	// These work on the bits.
	opAnd
	opXor
	opSubBits
	opWhereLessInt
	opWhereEqualInt
	opToExponent   // shifts left by 23
	opFromExponent // shifts right by 23, keeping the sign
	opToFloat      // converts an integer
)

// A value is a node of a formula, which computes one element of a kernel's result.
type value struct {
	op   opcode
	args []*value
	bits uint32 // of a constant
	name string // of the routine's argument that a parameter or a load reads
}

func step(op opcode, args ...*value) *value { return &value{op: op, args: args} }
func bits(b uint32) *value                  { return &value{op: opConstant, bits: b} }
func number(x float64) *value               { return bits(math.Float32bits(float32(x))) }
func parameter(name string) *value          { return &value{op: opParameter, name: name} }
func load(name string) *value               { return &value{op: opLoad, name: name} }

func add(a, b *value) *value       { return step(opAdd, a, b) }
func sub(a, b *value) *value       { return step(opSub, a, b) }
func mul(a, b *value) *value       { return step(opMul, a, b) }
func div(a, b *value) *value       { return step(opDiv, a, b) }
func mulAdd(a, b, c *value) *value { return step(opMulAdd, a, b, c) }
func square(x *value) *value       { return mul(x, x) }

func atLeast(x *value, bound float64) *value { return step(opAtLeast, x, number(bound)) }
func atMost(x *value, bound float64) *value  { return step(opAtMost, x, number(bound)) }
func clamp(x *value, lo, hi float64) *value  { return atMost(atLeast(x, lo), hi) }
func whereLess(a, b, then, or *value) *value { return step(opWhereLess, a, b, then, or) }

const signBit = 1 << 31

func neg(x *value) *value  { return step(opXor, x, bits(signBit)) }
func abs(x *value) *value  { return step(opAnd, x, bits(signBit-1)) }
func sign(x *value) *value { return step(opAnd, x, bits(signBit)) }

// flushed is x, or zero if x is subnormal.
func flushed(x *value) *value { return whereLess(abs(x), number(0x1p-126), number(0), x) }

// approximate returns f(x), for x between lo and hi, by the polynomial that meets f at Chebyshev's points.
// Its error is close to the least that a polynomial of that degree can have.
func approximate(f func(float64) float64, x *value, lo, hi float64, degree int) *value {
	points, c := make([]float64, degree+1), make([]float64, degree+1)
	for i := range points {
		points[i] = (lo+hi)/2 + (hi-lo)/2*math.Cos(math.Pi*(float64(i)+0.5)/float64(degree+1))
		c[i] = f(points[i])
	}
	for order := 1; order <= degree; order++ { // Newton's divided differences
		for i := degree; i >= order; i-- {
			c[i] = (c[i] - c[i-1]) / (points[i] - points[i-order])
		}
	}
	for i := degree - 1; i >= 0; i-- { // multiplied out into powers of x
		for j := i; j < degree; j++ {
			c[j] -= points[i] * c[j+1]
		}
	}
	sum := number(c[degree])
	for i := degree - 1; i >= 0; i-- {
		sum = mulAdd(sum, x, number(c[i]))
	}
	return sum
}

// inOrder lists the values that the results need, each after its arguments.
func inOrder(results ...*value) []*value {
	var order []*value
	seen := map[*value]bool{}
	var visit func(*value)
	visit = func(v *value) {
		if v == nil || seen[v] {
			return
		}
		seen[v] = true
		for _, arg := range v.args {
			visit(arg)
		}
		order = append(order, v)
	}
	for _, v := range results {
		visit(v)
	}
	return order
}

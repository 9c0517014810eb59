package main

import (
	"math"
	"slices"
	"strings"
)

// A kernel describes a routine. Its arguments are slices, then integers, then floats.
type kernel struct {
	name string
	key  string // the constant of package kernels that selects it, if it is one of a kind

	// The first slice is dst if there is a result. Without integers, the loop is as long as the slice x.
	slices []string
	bools  string // the one slice, if any, that holds bools; a formula sees them as the integers 0 and 1
	// A kernel with integers has rows and columns, and then for each input slice how far to skip after a row.
	integers []string
	floats   []string

	result *value // stored in dst
	total  *total // returned, or if there are rows, stored for each in the slice totals, which has no skip
}

func (k kernel) returnsTotal() bool { return k.total != nil && k.integers == nil }

// A total merges one term for each element.
type total struct {
	term     *value
	merge    opcode
	identity float64
}

func sumOf(term *value) *total { return &total{term, opAdd, 0} }

func (k kernel) signature() string {
	var groups []string
	for i, name := range k.slices {
		if name == k.bools {
			name += " []bool"
		} else if i+1 == len(k.slices) || k.slices[i+1] == k.bools {
			name += " []float32"
		}
		groups = append(groups, name)
	}
	if k.integers != nil {
		groups = append(groups, strings.Join(k.integers, ", ")+" int")
	}
	if k.floats != nil {
		groups = append(groups, strings.Join(k.floats, ", ")+" float32")
	}
	if k.returnsTotal() {
		return "(" + strings.Join(groups, ", ") + ") float32"
	}
	return "(" + strings.Join(groups, ", ") + ")"
}

func (k kernel) call(suffix string) string {
	return k.name + suffix + "(" + strings.Join(slices.Concat(k.slices, k.integers, k.floats), ", ") + ")"
}

func allKernels() []kernel {
	all := slices.Concat(mapKernels(), rowKernels(), selectKernels())
	for _, operands := range operandKinds {
		all = slices.Concat(all, operatorKernels(operands), comparisonKernels(operands))
	}
	return all
}

var names = strings.Fields

type named struct {
	name   string
	result *value
}

func mapKernels() (kernels []kernel) {
	x, alpha, beta := load("x"), parameter("alpha"), parameter("beta")
	hardSigmoid := clamp(mulAdd(x, alpha, beta), 0, 1)
	for _, f := range []named{
		{"Neg", neg(x)},
		{"Abs", abs(x)},
		{"Square", square(x)},
		{"Reciprocal", div(one, x)},
		{"Sqrt", step(opSqrt, x)},
		{"Rsqrt", div(one, step(opSqrt, x))},
		{"Floor", step(opFloor, x)},
		{"Ceil", step(opCeil, x)},
		{"Round", step(opRound, x)},
		{"Relu", atLeast(x, 0)},
		{"Clip", step(opAtMost, step(opAtLeast, x, alpha), beta)},
		{"LeakyRelu", leak(x, alpha)},
		{"HardSigmoid", hardSigmoid},
		{"HardSwish", mul(hardSigmoid, x)},
		{"Exp", exp(x)},
		{"Log", logarithm(x)},
		{"Sin", sine(x, 0)},
		{"Cos", sine(x, 0.5)},
		{"Erf", erf(x)},
		{"Sigmoid", overOnePlusExp(one, neg(x))},
		{"Tanh", tanh(x)},
		{"Swish", overOnePlusExp(x, neg(x))},
		{"Gelu", gelu(x)},
		{"GeluTanh", geluTanh(x)},
		{"Elu", whereLess(zero, x, mul(x, beta), mul(expm1(clamp(x, -20, 0)), alpha))},
		{"Softplus", softplus(x)},
		{"Mish", mish(x)},
	} {
		kernels = append(kernels, kernel{name: "map" + f.name, key: "Fn" + f.name, slices: names("dst x"), floats: names("alpha beta"), result: f.result})
	}
	return kernels
}

// operandKind says which operands have a value for each element, and which have one for each row.
type operandKind struct {
	name string
	a, b func(name string) *value
}

var operandKinds = []operandKind{{"Vectors", load, load}, {"VectorScalar", load, parameter}, {"ScalarVector", parameter, load}}

func operatorKernels(operands operandKind) (kernels []kernel) {
	a, b := operands.a("a"), operands.b("b")
	for _, o := range []named{
		{"Add", add(a, b)},
		{"Sub", sub(a, b)},
		{"Mul", mul(a, b)},
		{"Div", div(a, b)},
		{"Max", step(opGreatest, a, b)},
		{"Min", step(opLeast, a, b)},
		{"SquaredDifference", square(sub(a, b))},
		{"PRelu", leak(a, b)},
	} {
		kernels = append(kernels, kernel{
			name: "combine" + o.name + operands.name, key: "Op" + o.name,
			slices: names("dst a b"), integers: names("rows columns aSkip bSkip"), result: o.result,
		})
	}
	return kernels
}

func comparisonKernels(operands operandKind) (kernels []kernel) {
	a, b, yes, no := operands.a("a"), operands.b("b"), bits(1), bits(0)
	for _, c := range []named{
		{"Less", step(opWhereLess, a, b, yes, no)},
		{"LessEqual", step(opWhereLessEqual, a, b, yes, no)},
		{"Equal", step(opWhereEqual, a, b, yes, no)},
		{"NotEqual", step(opWhereEqual, a, b, no, yes)},
		{"IntLess", step(opWhereLessInt, a, b, yes, no)},
		{"IntLessEqual", step(opWhereLessInt, b, a, no, yes)},
		{"IntEqual", step(opWhereEqualInt, a, b, yes, no)},
		{"IntNotEqual", step(opWhereEqualInt, a, b, no, yes)},
	} {
		kernels = append(kernels, kernel{
			name: "compare" + c.name + operands.name, key: "Cmp" + c.name,
			slices: names("dst a b"), bools: "dst", integers: names("rows columns aSkip bSkip"), result: c.result,
		})
	}
	return kernels
}

// selectKernels are keyed by the steps of a and b, as two binary digits.
func selectKernels() (kernels []kernel) {
	for i, operands := range append(slices.Clone(operandKinds), operandKind{"Scalars", parameter, parameter}) {
		kernels = append(kernels, kernel{
			name: "select" + operands.name, key: names("0b11 0b10 0b01 0b00")[i],
			slices: names("dst holds a b"), bools: "holds", integers: names("rows columns holdsSkip aSkip bSkip"),
			result: step(opWhereEqualInt, load("holds"), bits(0), operands.b("b"), operands.a("a")),
		})
	}
	return kernels
}

// rowKernels each have a twin in package kernels, whose name ends in Go.
func rowKernels() []kernel {
	x, scale, bias := load("x"), load("scale"), load("bias")
	centred := sub(x, parameter("mean"))
	rescaled, power := mul(centred, parameter("factor")), expOfNegative(sub(x, parameter("shift")))
	scaledPower := expOfNegative(mul(sub(x, parameter("shift")), parameter("factor")))
	decayed := func(x *value) *value {
		return flushed(mulAdd(load("dst"), parameter("keep"), mul(x, parameter("gain"))))
	}
	gated := func(x *value, gate string) *value { return overOnePlusExp(x, neg(load(gate))) }
	state, candidate := load("dst"), tanh(x)
	return []kernel{
		{name: "rowGate", slices: names("dst x gate"), result: gated(x, "gate")},
		{name: "rowAddGated", slices: names("dst x gate"), result: add(gated(x, "gate"), state)},
		{name: "rowGateTanh", slices: names("dst x gate"), result: gated(candidate, "gate")},
		{name: "rowUpdateGRU", slices: names("dst x gate"), result: add(candidate, gated(sub(state, candidate), "gate"))},
		{name: "rowUpdateLSTM", slices: names("dst x input forget"), result: add(gated(candidate, "input"), gated(state, "forget"))},
		{name: "rowSum", slices: names("x"), total: sumOf(x)},
		{name: "rowDot", slices: names("x y"), total: sumOf(mul(x, load("y")))},
		{name: "rowAddSquares", slices: names("dst x"), result: mulAdd(x, x, load("dst")), total: sumOf(square(x))},
		{name: "rowCountSmall", slices: names("x"), floats: names("limit"), total: sumOf(whereLess(square(x), parameter("limit"), one, zero))},
		{name: "rowSpread", slices: names("x"), floats: names("mean"), total: sumOf(square(centred))},
		{name: "rowMax", slices: names("x"), total: &total{x, opGreatest, math.Inf(-1)}},
		{name: "rowMin", slices: names("x"), total: &total{x, opLeast, math.Inf(1)}},
		{name: "rowAxpy", slices: names("dst x"), floats: names("alpha"), result: mulAdd(x, parameter("alpha"), load("dst"))},
		{name: "rowDecay", slices: names("dst x"), floats: names("keep gain"), result: decayed(x)},
		{name: "rowDecaySquare", slices: names("dst x"), floats: names("keep gain"), result: decayed(square(x))},
		{
			name: "rowDescendScaled", slices: names("dst x squares"), floats: names("rate epsilon"),
			result: sub(load("dst"), div(mul(x, parameter("rate")), add(step(opSqrt, load("squares")), parameter("epsilon")))),
		},
		{name: "rowExpSum", slices: names("dst x"), floats: names("shift"), result: power, total: sumOf(power)},
		{name: "rowRescale", slices: names("dst x"), floats: names("mean factor"), result: rescaled},
		{name: "rowNormalize", slices: names("dst x scale bias"), floats: names("mean factor"), result: mulAdd(rescaled, scale, bias)},
		{name: "rowsSum", slices: names("totals x"), integers: names("rows columns xSkip"), total: sumOf(x)},
		{name: "rowsSpread", slices: names("totals x mean"), integers: names("rows columns xSkip meanSkip"), total: sumOf(square(centred))},
		{name: "rowsPeak", slices: names("totals x"), integers: names("rows columns xSkip"), total: &total{x, opAtLeast, math.Inf(-1)}},
		{
			name: "rowsExpSum", slices: names("dst totals x shift"), integers: names("rows columns xSkip shiftSkip"), floats: names("factor"),
			result: scaledPower, total: sumOf(scaledPower),
		},
		{
			name: "scaleRows", slices: names("dst x scale bias"), integers: names("rows columns xSkip scaleSkip biasSkip"),
			result: mulAdd(x, scale, bias),
		},
	}
}

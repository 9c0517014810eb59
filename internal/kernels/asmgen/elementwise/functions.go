package main

import "math"

var zero, one = number(0), number(1)

// Adding rounder to a small number leaves the nearest integer in the low bits, biased as an exponent is.
var rounder = number(3<<22 + 127)

// reduce splits exp(x) into 2^n * (1 + r*slope), where r is at most ln(2)/2. Biased is n + rounder.
func reduce(x *value) (biased, n, r, slope *value) {
	biased = mulAdd(x, number(math.Log2E), rounder)
	n = sub(biased, rounder)
	r = mulAdd(n, number(-math.Ln2), x)
	return biased, n, r, approximate(func(r float64) float64 { return math.Expm1(r) / r }, r, -math.Ln2/2, math.Ln2/2, 4)
}

// Between these, exp(x) is a normal number, or rounds up to infinity.
const leastExp, mostExp = -86.9, 88.7

// expFactors returns two numbers whose product is exp(x), for x between leastExp and mostExp.
func expFactors(x *value) (power, fraction *value) {
	biased, _, r, slope := reduce(x)
	return step(opToExponent, biased), mulAdd(slope, r, one)
}

// expOfNegative gives zero in place of a subnormal number, which x86 would take a hundred cycles over.
func expOfNegative(x *value) *value { return whereLess(x, number(leastExp), zero, mul(expFactors(x))) }

// exp covers the whole range, by applying the power of two in halves.
func exp(x *value) *value {
	const vanishes, overflows = -104, 89
	biased, n, r, slope := reduce(clamp(x, vanishes, overflows))
	half := mulAdd(n, number(0.5), rounder)
	rest := whereLess(x, number(vanishes), zero, step(opToExponent, sub(biased, sub(half, rounder))))
	return mul(mul(mulAdd(slope, r, one), step(opToExponent, half)), rest)
}

// expm1 is exp(x) - 1, for x between leastExp and 88. It keeps its precision near zero.
func expm1(x *value) *value {
	biased, _, r, slope := reduce(x)
	power := step(opToExponent, biased)
	return mulAdd(mul(slope, r), power, sub(power, one))
}

// overOnePlusExp is x / (1 + exp(z)).
func overOnePlusExp(x, z *value) *value {
	const negligible = -20
	power, fraction := expFactors(clamp(z, negligible, mostExp))
	return div(x, mulAdd(fraction, power, one))
}

func tanh(x *value) *value {
	m := expm1(clamp(add(x, x), -20, 20))
	return div(m, add(m, number(2)))
}

// logarithm splits x into 2^n * (1 + f), where 1 + f is between the roots of a half and of two.
func logarithm(x *value) *value {
	leastNormal, infinity := number(0x1p-126), math.Inf(1)
	normal := mul(x, whereLess(x, leastNormal, number(0x1p24), one))
	exponent := step(opFromExponent, step(opSubBits, normal, number(math.Sqrt2/2)))
	f := sub(step(opSubBits, normal, step(opToExponent, exponent)), one)
	n := sub(step(opToFloat, exponent), whereLess(x, leastNormal, number(24), zero))
	y := mulAdd(n, number(math.Ln2), mul(approximate(log1pOver, f, math.Sqrt2/2-1, math.Sqrt2-1, 8), f))
	y = whereLess(x, zero, number(math.NaN()), whereLess(zero, x, y, number(-infinity)))
	return whereLess(x, number(infinity), y, x)
}

func log1pOver(x float64) float64 { return math.Log1p(x) / x }

// The tails of erf and of the normal distribution fall too steeply for a polynomial, but their eighth roots do not.
const root = 1.0 / 8

// erf is 1 - (1 + u)^8. Squaring 1 + u as 1 + (u*u + 2u) keeps the precision near zero.
func erf(x *value) *value {
	const saturates = 4
	a := atMost(abs(x), saturates)
	u := mul(approximate(func(a float64) float64 { return (math.Pow(math.Erfc(a), root) - 1) / a }, a, 0, saturates, 9), a)
	for range 3 {
		u = mulAdd(u, u, add(u, u))
	}
	return step(opXor, abs(u), sign(x))
}

func gelu(x *value) *value {
	const vanishes = 6
	a := abs(x)
	tail := approximate(func(a float64) float64 { return math.Pow(math.Erfc(a/math.Sqrt2)/2, root) }, a, 0, vanishes, 10)
	tail = whereLess(number(vanishes), a, zero, square(square(square(tail))))
	return mul(whereLess(x, zero, tail, sub(one, tail)), x)
}

func geluTanh(x *value) *value {
	const factor = -2 * math.Sqrt2 / math.SqrtPi
	return overOnePlusExp(x, mul(mulAdd(square(x), number(factor*0.044715), number(factor)), x))
}

func softplus(x *value) *value {
	e := expOfNegative(neg(abs(x)))
	return mulAdd(approximate(log1pOver, e, 0, 1, 8), e, atLeast(x, 0))
}

// mish uses that tanh(log(1 + e)) is n / (n + 2), where n is e * (e + 2).
func mish(x *value) *value {
	e := expOfNegative(atMost(x, 20))
	n := mul(e, add(e, number(2)))
	return mul(div(n, add(n, number(2))), x)
}

func leak(x, slope *value) *value { return whereLess(x, zero, mul(x, slope), x) }

// sine is sin(x + shift*π), for a shift of 0 or 1/2. It takes whole half turns off x, with π in three parts
// so that little is lost, which holds up to the widestAngle of package kernels.
func sine(x *value, shift float64) *value {
	turns := step(opRound, mulAdd(x, number(1/math.Pi), number(shift)))
	r, taken := x, sub(turns, number(shift))
	const first = float64(float32(math.Pi))
	const second = float64(float32(math.Pi - first))
	for _, part := range []float64{first, second, math.Pi - first - second} {
		r = mulAdd(taken, number(-part), r)
	}
	// Fitting what is left after the first term keeps sin(r) = r for a tiny r.
	rest := func(s float64) float64 { return (math.Sin(math.Sqrt(s))/math.Sqrt(s) - 1) / s }
	s, half := square(r), mul(turns, number(0.5))
	y := mul(mulAdd(approximate(rest, s, 0, 2.5, 4), s, one), r)
	return whereLess(step(opFloor, half), half, neg(y), y)
}

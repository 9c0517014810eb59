package train

import (
	"math"

	"github.com/gerun/gerun/internal/kernels"
	"github.com/gerun/gerun/internal/ops/kit"
)

// descent is one optimizer step on a stretch of weights. The slices that are in use have one length.
type descent[T kit.Float] struct {
	Optimize
	weights, gradient []T
	slots             [mostSlots][]T
	scalars           [mostScalars]T
}

// span returns the step for n weights from at on, whose gradient starts at from.
func (d descent[T]) span(at, from, n int) descent[T] {
	d.weights, d.gradient = d.weights[at:at+n], d.gradient[from:from+n]
	for i := range optimizers[d.Rule].slots {
		d.slots[i] = d.slots[i][at : at+n]
	}
	return d
}

// descend takes the step for a span. Rules make several passes, so it goes in blocks that stay in the first-level cache.
func (d descent[T]) descend(at, from, n int) {
	const block = 1024
	for done := 0; done < n; done += block {
		d.span(at+done, from+done, min(block, n-done)).step()
	}
}

func (d descent[T]) step() {
	switch d.Rule {
	case GradientDescent:
		kernels.Descend(d.weights, d.scalars[0], d.gradient)
	case Momentum:
		d.momentum(1, d.scalars[0])
	case KerasMomentum:
		d.momentum(-d.scalars[0], -1)
	case Adam, AMSGrad:
		d.adam()
	case AdaMax:
		d.adaMax()
	case Adagrad:
		d.adagrad()
	case Adadelta:
		d.adadelta()
	case RMSProp:
		d.rmsProp(nil, d.slots[0], d.slots[1])
	case CenteredRMSProp:
		d.rmsProp(d.slots[0], d.slots[1], d.slots[2])
	case FTRL:
		d.ftrl()
	case ProximalDescent, ProximalAdagrad:
		d.proximal()
	}
}

func squareRoot[T kit.Float](x T) T { return T(math.Sqrt(float64(x))) }

// momentum scales the gradient on its way into the velocity, and the velocity on its way into the weights.
func (d *descent[T]) momentum(in, out T) {
	velocity, momentum := d.slots[0], d.scalars[1]
	kernels.Decay(velocity, momentum, in, d.gradient)
	if d.Nesterov {
		kernels.Descend(d.weights, out*in, d.gradient)
		out *= momentum
	}
	kernels.Descend(d.weights, out, velocity)
}

func (d *descent[T]) adam() {
	mean, square, largest := d.slots[0], d.slots[1], d.slots[2]
	beta1, beta2, epsilon := d.scalars[3], d.scalars[4], d.scalars[5]
	rate := d.scalars[2] * squareRoot(1-d.scalars[1]) / (1 - d.scalars[0])
	kernels.Decay(mean, beta1, 1-beta1, d.gradient)
	kernels.DecaySquare(square, beta2, 1-beta2, d.gradient)
	if largest != nil {
		kernels.CombineRow(kernels.OpMax, largest, largest, square, 1, 1)
		square = largest
	}
	if d.Nesterov {
		kernels.DescendScaled(d.weights, rate*(1-beta1), d.gradient, square, epsilon)
		rate *= beta1
	}
	kernels.DescendScaled(d.weights, rate, mean, square, epsilon)
}

func (d *descent[T]) adaMax() {
	mean, norm := d.slots[0], d.slots[1]
	rate, beta1, beta2, epsilon := d.scalars[1]/(1-d.scalars[0]), d.scalars[2], d.scalars[3], d.scalars[4]
	for i, g := range d.gradient {
		mean[i] += (g - mean[i]) * (1 - beta1)
		norm[i] = max(beta2*norm[i], g, -g)
		d.weights[i] -= rate * mean[i] / (norm[i] + epsilon)
	}
}

func (d *descent[T]) adagrad() {
	squares, rate, epsilon := d.slots[0], d.scalars[0], d.scalars[1]
	kernels.DecaySquare(squares, 1, 1, d.gradient)
	kernels.DescendScaled(d.weights, rate, d.gradient, squares, epsilon)
}

func (d *descent[T]) adadelta() {
	square, updates := d.slots[0], d.slots[1]
	rate, rho, epsilon := d.scalars[0], d.scalars[1], d.scalars[2]
	for i, g := range d.gradient {
		square[i] = square[i]*rho + g*g*(1-rho)
		update := squareRoot(updates[i]+epsilon) / squareRoot(square[i]+epsilon) * g
		updates[i] = updates[i]*rho + update*update*(1-rho)
		d.weights[i] -= update * rate
	}
}

func (d *descent[T]) rmsProp(mean, square, velocity []T) {
	rate, rho, momentum, epsilon := d.scalars[0], d.scalars[1], d.scalars[2], d.scalars[3]
	for i, g := range d.gradient {
		square[i] = kernels.Flushed(square[i] + (g*g-square[i])*(1-rho))
		variance := square[i]
		if mean != nil {
			mean[i] += (g - mean[i]) * (1 - rho)
			variance -= mean[i] * mean[i]
		}
		velocity[i] = kernels.Flushed(velocity[i]*momentum + g*rate/squareRoot(variance+epsilon))
		d.weights[i] -= velocity[i]
	}
}

func (d *descent[T]) ftrl() {
	squares, linear := d.slots[0], d.slots[1]
	rate, l1, l2, shrinkage, power := d.scalars[0], d.scalars[1], d.scalars[2], d.scalars[3], float64(-d.scalars[4])
	scale := T(1)
	if d.RateInLinear {
		scale, rate = rate, 1
	}
	for i, g := range d.gradient {
		before := T(math.Pow(float64(squares[i]), power))
		squares[i] += g * g
		after := T(math.Pow(float64(squares[i]), power))
		linear[i] += (g+2*shrinkage*d.weights[i])*scale - (after-before)/rate*d.weights[i]
		d.weights[i] = -softThreshold(linear[i], l1*scale)
		if d.weights[i] != 0 {
			d.weights[i] /= after/rate + 2*l2*scale
		}
	}
}

func (d *descent[T]) proximal() {
	squares, l1, l2 := d.slots[0], d.scalars[1], d.scalars[2]
	for i, g := range d.gradient {
		rate := d.scalars[0]
		if squares != nil {
			squares[i] += g * g
			rate /= squareRoot(squares[i])
		}
		d.weights[i] = softThreshold(d.weights[i]-rate*g, rate*l1) / (1 + rate*l2)
	}
}

// softThreshold moves x toward zero, and stops there.
func softThreshold[T kit.Float](x, by T) T { return x - max(min(x, by), -by) }

package gbdt

import "math"

// derivatives are one row's, rounded to whole steps.
type derivatives struct{ hessian, gradient int16 }

func (d derivatives) pack() packed {
	return packed(d.gradient)<<gradientShift | packed(d.hessian)<<hessianShift | 1
}

// packed holds a gradient, a hessian and a count of rows in one word, so that one addition sums all
// three, exactly and in any order. It can hold the sum of packedRows rows.
type packed int64

const (
	hessianShift  = 13
	gradientShift = 38
	packedRows    = 1<<hessianShift - 1

	// fullScale is the gradient of the heaviest row when it is wholly wrong, and its hessian at even
	// odds. Rounded up it still fits 12 bits.
	fullScale = 4094
	// hessianSteps steps of the hessian, which is at most ¼, make one step of the gradient.
	hessianSteps = 4
)

// sums is a packed without its limit.
type sums struct{ gradient, hessian, rows int64 }

func (p packed) unpack() sums {
	return sums{int64(p >> gradientShift), int64(p & (1<<gradientShift - 1) >> hessianShift), int64(p & packedRows)}
}

func (s sums) plus(t sums) sums {
	return sums{s.gradient + t.gradient, s.hessian + t.hessian, s.rows + t.rows}
}

func (s sums) minus(t sums) sums {
	return sums{s.gradient - t.gradient, s.hessian - t.hessian, s.rows - t.rows}
}

// The assembly repeats these constants, and the order of operations in gradientsGo.
const (
	ditherStep = 0x9e3779b9 // 2³² / the golden ratio
	maxPower   = 60
	roundingUp = 3 << 22 // adding it rounds a float32 to a whole number, left in the low bits
	// 2^x on −½ … ½, to 4 parts in a million.
	exp1, exp2, exp3, exp4 = 0.69312420, 0.24022349, 0.05590642, 0.00967101
)

// gradientsGo computes the log loss's derivatives. Weights are in steps of the gradient, and negative
// where the label is true. Each row is rounded up with a chance equal to its fraction, so that sums
// are unbiased however small the rows' gradients; dither seeds those draws. The rows are whole tiles.
func gradientsGo(margins, weights []float32, dither uint32, out []derivatives) {
	weights, out = weights[:len(margins)], out[:len(margins)]
	for i, margin := range margins {
		weight := weights[i]
		sign := math.Float32bits(weight) & signBit
		size := math.Float32frombits(math.Float32bits(weight) ^ sign)
		power := float32(math.Float32frombits(math.Float32bits(margin)^sign) * -math.Log2E)
		if power > maxPower {
			power = maxPower
		} else if power < -maxPower {
			power = -maxPower
		}
		whole := power + roundingUp
		x := power - (whole - roundingUp)
		odds := float32(x*(float32(x*(float32(x*(float32(x*exp4)+exp3))+exp2))+exp1)) + 1
		odds = math.Float32frombits(math.Float32bits(odds) + math.Float32bits(whole)<<23)
		wrong := 1 / (1 + odds) // the probability given to the other label
		steps := float32(size * wrong)
		chance := float32(float32(int32(dither>>8)) * (1.0 / (1 << 24)))
		gradient := int16(steps + chance)
		hessian := int16(float32(steps*float32(float32(odds*wrong)*hessianSteps)) + chance)
		negative := -int16(sign >> 31)
		out[i] = derivatives{hessian, gradient ^ negative - negative}
		dither += ditherStep
	}
}

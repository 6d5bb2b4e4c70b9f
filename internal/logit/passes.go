package logit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/seeded"
)

const (
	// chunkRows is fixed, and chunks are added in order, so that threads do not change the sums.
	chunkRows = 16384
	// blockRows is few enough for the columns to be in cache when the gradient reads them again.
	blockRows = 2048
	// hessianRowsPerColumn makes each step cut the distance to the optimum about tenfold.
	hessianRowsPerColumn = 400
)

// point is the loss and its gradient at theta: the weights, then the intercept.
type point struct {
	theta, gradient []float64
	loss            float64
}

func (p *problem) chunks() int { return (len(p.Labels) + chunkRows - 1) / chunkRows }

func (p *problem) eachChunk(ctx context.Context, work func(chunk, from, to int)) error {
	return parallel.For(ctx, p.chunks(), func(chunk int) error {
		work(chunk, chunk*chunkRows, min((chunk+1)*chunkRows, len(p.Labels)))
		return nil
	})
}

// sums is one chunk's share of a pass, on the columns as they are.
type sums struct {
	gradient                 []float64
	residual, loss, leverage float64
}

// evaluate makes one pass over all rows. Standardising is folded into the weights.
func (p *problem) evaluate(ctx context.Context, theta []float64) (*point, error) {
	d := len(p.Columns)
	weights := floats.DivTo(make([]float64, d), theta[:d], p.scales)
	intercept := theta[d] - floats.Dot(weights, p.means)
	parts := make([]sums, p.chunks())
	if err := p.eachChunk(ctx, func(chunk, from, to int) {
		part := sums{gradient: make([]float64, d)}
		var buffer [blockRows]float64
		for ; from < to; from += blockRows {
			block := buffer[:min(blockRows, to-from)]
			for i := range block {
				block[i] = intercept
			}
			addProducts(block, p.Columns, from, weights)
			p.toResiduals(block, from, &part)
			addDots(part.gradient, p.Columns, from, block)
		}
		parts[chunk] = part
	}); err != nil {
		return nil, err
	}
	at := &point{theta: theta, gradient: make([]float64, d+1), loss: p.L2 / 2 * floats.Dot(theta[:d], theta[:d])}
	p.leverage = 0
	for _, part := range parts {
		floats.Add(at.gradient[:d], part.gradient)
		at.gradient[d] += part.residual
		at.loss += part.loss
		p.leverage += part.leverage
	}
	for j := range d {
		at.gradient[j] = (at.gradient[j]-p.means[j]*at.gradient[d])/p.scales[j] + p.L2*theta[j]
	}
	return at, nil
}

// toResiduals replaces a block's margins with weight·(p − label), and notes loss and curvature.
func (p *problem) toResiduals(block []float64, from int, part *sums) {
	// The logarithms of a run of rows with one weight are taken at once, as that of a product.
	product, productWeight := 1.0, 0.0
	for i, margin := range block {
		row, weight, sign := from+i, 1.0, 1.0
		if p.Weights != nil {
			weight = float64(p.Weights[row])
		}
		if p.Labels[row] {
			sign = -1
		}
		if weight != productWeight || product > 1e300 {
			part.loss += productWeight * math.Log(product)
			product, productWeight = 1, weight
		}
		against := sign * margin // the log-odds of the wrong label
		odds := math.Exp(-math.Abs(margin))
		product *= 1 + odds
		likelier := 1 / (1 + odds)
		wrong := odds * likelier
		if against > 0 {
			wrong = likelier
			part.loss += weight * against
		}
		block[i] = weight * sign * wrong
		part.residual += block[i]
		p.curvatures[row] = float32(weight * odds * likelier * likelier)
		part.leverage += float64(p.curvatures[row] * p.norms[row])
	}
	part.loss += productWeight * math.Log(product)
}

// factorHessian factors the Hessian at the point last evaluated. A row is drawn with a chance in
// proportion to its share of the trace, so that the outliers of a heavy-tailed lab are not missed.
func (p *problem) factorHessian(ctx context.Context, into *mat.Cholesky) error {
	d := len(p.Columns)
	wanted := hessianRowsPerColumn * (d + 1)
	parts := make([]*mat.SymDense, p.chunks())
	if err := p.eachChunk(ctx, func(chunk, from, to int) {
		var rows []int
		var roots []float64
		for row := from; row < to; row++ {
			chance := float64(wanted) * float64(p.curvatures[row]*p.norms[row]) / p.leverage
			if len(p.Labels) <= wanted {
				chance = 1
			}
			if seeded.Unit(seeded.Next(0, uint64(row))) < chance {
				rows, roots = append(rows, row), append(roots, math.Sqrt(float64(p.curvatures[row])/min(chance, 1)))
			}
		}
		parts[chunk] = p.gram(rows, roots)
	}); err != nil {
		return err
	}
	hessian := mat.NewSymDense(d+1, nil)
	for _, part := range parts {
		hessian.AddSym(hessian, part)
	}
	for j := range d {
		hessian.SetSym(j, j, hessian.At(j, j)+p.L2)
	}
	if !into.Factorize(hessian) {
		return errNoOptimum
	}
	return nil
}

// gram is Σ root²·x·xᵀ over standardised rows x that end in the intercept's 1.
func (p *problem) gram(rows []int, roots []float64) *mat.SymDense {
	d := len(p.Columns)
	sum := mat.NewSymDense(d+1, nil)
	if len(rows) == 0 {
		return sum
	}
	scaled := mat.NewDense(d+1, len(rows), nil)
	for j, column := range p.Columns {
		out, mean, inverse := scaled.RawRowView(j), p.means[j], 1/p.scales[j]
		for k, row := range rows {
			out[k] = (float64(column[row]) - mean) * inverse * roots[k]
		}
	}
	scaled.SetRow(d, roots)
	sum.SymOuterK(1, scaled)
	return sum
}

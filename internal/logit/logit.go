// Package logit fits logistic regression with a ridge penalty, by Newton's method.
package logit

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/forewarn/forewarn/internal/parallel"
)

const (
	maxIterations = 200
	// tolerance is the share of the loss that the next step must promise for the fit to go on.
	tolerance = 1e-11
	// settled is the share of the loss below which a step barely changes the Hessian, so it is kept.
	settled = 1e-5
)

// Task is the rows to fit on.
type Task struct {
	Columns [][]float32 // finite
	Labels  []bool
	Weights []float32 // nil weighs each row 1
	L2      float64   // positive
	OnStep  func() error
}

// Fit is a model on standardised columns: log-odds = Intercept + Σ Weights·(x − Means)/Scales.
type Fit struct {
	Means, Scales, Weights []float64
	Intercept              float64
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(margin float64) float64 { return 1 / (1 + math.Exp(-margin)) }

// Train minimises Σ weight·logloss + ½·L2·‖Weights‖², with the intercept free.
//
// The loss and its gradient are exact, so the optimum is too. On many rows the Hessian, which only
// steers, is estimated from a sample. The result is the same for any number of threads.
func Train(ctx context.Context, task Task) (*Fit, error) {
	p, err := newProblem(ctx, task)
	if err != nil {
		return nil, err
	}
	at, err := p.evaluate(ctx, make([]float64, len(task.Columns)+1))
	if err != nil {
		return nil, err
	}
	var hessian mat.Cholesky
	promise := math.Inf(1)
	for range maxIterations {
		if promise > settled*at.loss {
			if err := p.factorHessian(ctx, &hessian); err != nil {
				return nil, err
			}
		}
		direction := mat.NewVecDense(len(at.gradient), nil)
		// A poorly conditioned solve still points downhill, and the line search checks that it does.
		_ = hessian.SolveVecTo(direction, mat.NewVecDense(len(at.gradient), at.gradient))
		promise = floats.Dot(direction.RawVector().Data, at.gradient)
		if promise <= tolerance*at.loss {
			floats.Sub(at.theta, direction.RawVector().Data)
			last := len(task.Columns)
			return &Fit{Means: p.means, Scales: p.scales, Weights: at.theta[:last], Intercept: at.theta[last]}, nil
		}
		if at, err = p.descend(ctx, at, direction.RawVector().Data, promise); err != nil {
			return nil, err
		}
		if task.OnStep != nil {
			if err := task.OnStep(); err != nil {
				return nil, err
			}
		}
	}
	return nil, errNoOptimum
}

var errNoOptimum = errors.New("the logistic fit did not converge")

// descend halves the step until the loss falls by a fair share of what was promised.
func (p *problem) descend(ctx context.Context, from *point, direction []float64, promise float64) (*point, error) {
	for size := 1.0; size > 1e-12; size /= 2 {
		theta := floats.AddScaledTo(make([]float64, len(direction)), from.theta, -size, direction)
		to, err := p.evaluate(ctx, theta)
		if err != nil || to.loss <= from.loss-0.1*size*promise {
			return to, err
		}
	}
	return nil, errNoOptimum
}

// problem is a task with what every pass over it needs.
type problem struct {
	Task
	means, scales []float64
	norms         []float32 // each standardised row's squared length, the intercept's 1 included
	curvatures    []float32 // each row's weight·p·(1−p) at the point last evaluated
	leverage      float64   // Σ norms·curvatures
}

func newProblem(ctx context.Context, task Task) (*problem, error) {
	p := &problem{
		Task: task, means: make([]float64, len(task.Columns)), scales: make([]float64, len(task.Columns)),
		norms: make([]float32, len(task.Labels)), curvatures: make([]float32, len(task.Labels)),
	}
	if err := parallel.For(ctx, len(task.Columns), func(j int) error {
		p.means[j], p.scales[j] = moments(task.Columns[j])
		return nil
	}); err != nil {
		return nil, err
	}
	return p, p.eachChunk(ctx, func(_, from, to int) {
		norms := p.norms[from:to]
		for i := range norms {
			norms[i] = 1
		}
		for j, column := range p.Columns {
			mean, inverse := float32(p.means[j]), float32(1/p.scales[j])
			for i, value := range column[from:to][:len(norms)] {
				z := (value - mean) * inverse
				norms[i] += z * z
			}
		}
	})
}

// moments gives a column's mean and standard deviation, the latter 1 for a constant.
func moments(column []float32) (mean, scale float64) {
	// Sums are taken from the first value, so that a constant gives exactly no spread.
	origin, sum, squares := float64(column[0]), 0.0, 0.0
	for _, value := range column {
		offset := float64(value) - origin
		sum += offset
		squares += offset * offset
	}
	n := float64(len(column))
	if variance := (squares - sum*sum/n) / n; variance > 0 {
		return origin + sum/n, math.Sqrt(variance)
	}
	return origin, 1
}

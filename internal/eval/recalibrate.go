package eval

import "math"

// A line is the log-odds of the label, as intercept + slope × the log-odds of the risk.
type line struct{ intercept, slope float64 }

// fitted is the log-likelihood of a line, with its gradient and information matrix.
type fitted struct{ likelihood, g0, g1, h00, h01, h11 float64 }

func (l line) chance(logOdds float64) float64 {
	return 1 / (1 + math.Exp(-l.intercept-l.slope*logOdds))
}

func (l line) fit(cells []riskCell, logOdds []float64) (f fitted) {
	for at, cell := range cells {
		if cell.rows == 0 {
			continue
		}
		x := logOdds[at]
		z, chance := l.intercept+l.slope*x, l.chance(x)
		residual, weight := cell.positives-cell.rows*chance, cell.rows*chance*(1-chance)
		f.likelihood += cell.positives*z - cell.rows*(max(z, 0)+math.Log1p(math.Exp(-math.Abs(z))))
		f.g0, f.g1 = f.g0+residual, f.g1+residual*x
		f.h00, f.h01, f.h11 = f.h00+weight, f.h01+weight*x, f.h11+weight*x*x
	}
	return f
}

// solve gives the Newton step for a gradient. It is NaN where the risks do not vary.
func (f *fitted) solve(g0, g1 float64, freeSlope bool) line {
	if !freeSlope {
		return line{g0 / f.h00, 0}
	}
	determinant := f.h00*f.h11 - f.h01*f.h01
	if determinant <= 1e-12*f.h00*f.h11 {
		determinant = math.NaN()
	}
	return line{(f.h11*g0 - f.h01*g1) / determinant, (f.h00*g1 - f.h01*g0) / determinant}
}

// recalibrate fits the label by logistic regression on the risks' log-odds. It gives the slope if that
// is free, and else the intercept at slope 1: NaN if no finite value fits best.
func recalibrate(cells []riskCell, freeSlope bool) area {
	logOdds := make([]float64, len(cells))
	for at, cell := range cells {
		if cell.rows > 0 {
			logOdds[at] = math.Log(cell.odds / cell.rows)
		}
	}
	best, f := newton(cells, logOdds, freeSlope)
	wanted := func(l line) float64 {
		if freeSlope {
			return l.slope
		}
		return l.intercept
	}
	a := area{wanted(best), make([]float64, len(cells)+1), make([]float64, len(cells)+1)}
	for at, x := range logOdds {
		if cells[at].rows > 0 {
			chance, pull := best.chance(x), wanted(f.solve(1, x, freeSlope))
			a.ofPositive[at], a.ofNegative[at] = (1-chance)*pull, -chance*pull
		}
	}
	return a
}

func newton(cells []riskCell, logOdds []float64, freeSlope bool) (line, fitted) {
	const (
		maxSteps  = 60
		tolerance = 1e-9
		// Where labels are separated the fit runs off, until the chances round to 0 or 1 and it stalls.
		leastInformation = 1e-6
	)
	l := line{slope: float64(count(!freeSlope))}
	f := l.fit(cells, logOdds)
	for range maxSteps {
		step := f.solve(f.g0, f.g1, freeSlope)
		size := math.Hypot(step.intercept, step.slope)
		if !Number(size).Known() || size < tolerance && f.h00 < leastInformation {
			break
		}
		if size < tolerance {
			return l, f
		}
		for from, least, scale := l, f.likelihood*(1+tolerance), 1.0; ; scale /= 2 {
			l = line{from.intercept + scale*step.intercept, from.slope + scale*step.slope}
			if f = l.fit(cells, logOdds); f.likelihood >= least || scale*size < tolerance {
				break
			}
		}
	}
	return line{math.NaN(), math.NaN()}, f
}

package logit

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"
)

// awkwardTask has a rare label, heavy tails, a constant and a column that two others add up to.
func awkwardTask(rows, columns int) Task {
	random := rand.New(rand.NewPCG(3, 4))
	task := Task{Columns: make([][]float32, columns), L2: 1}
	for range rows {
		margin := -3.5
		for j := range task.Columns {
			z := random.NormFloat64()
			value := float32(100 + 10*z)
			switch {
			case j == 2:
				value = task.Columns[0][len(task.Labels)] - task.Columns[1][len(task.Labels)]
			case j == 3:
				value = 36.6
			case j%3 == 1:
				value = float32(math.Exp(2 * z))
			}
			margin += z / float64(1+j)
			task.Columns[j] = append(task.Columns[j], value)
		}
		label, weight := random.Float64() < Sigmoid(margin), float32(0.5)
		if label {
			weight = 9
		}
		task.Labels, task.Weights = append(task.Labels, label), append(task.Weights, weight)
	}
	return task
}

// naiveGradient is that of the stated objective, by the weights and then the intercept.
func naiveGradient(task Task, fit *Fit) []float64 {
	gradient := make([]float64, len(fit.Weights)+1)
	for row, label := range task.Labels {
		standard, margin := make([]float64, len(gradient)), fit.Intercept
		for j, column := range task.Columns {
			standard[j] = (float64(column[row]) - fit.Means[j]) / fit.Scales[j]
			margin += fit.Weights[j] * standard[j]
		}
		standard[len(fit.Weights)] = 1
		residual := Sigmoid(margin)
		if label {
			residual--
		}
		for j := range gradient {
			gradient[j] += float64(task.Weights[row]) * residual * standard[j]
		}
	}
	for j, weight := range fit.Weights {
		gradient[j] += task.L2 * weight
	}
	return gradient
}

func train(t testing.TB, task Task) *Fit {
	t.Helper()
	fit, err := Train(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	return fit
}

func TestFitIsTheOptimum(t *testing.T) {
	for _, rows := range []int{60, 2001, 70003} { // the last has its Hessian sampled
		task := awkwardTask(rows, 11)
		fit := train(t, task)
		for j, slope := range naiveGradient(task, fit) {
			if !(math.Abs(slope) <= 1e-6*float64(rows)) {
				t.Errorf("%d rows: the gradient by %d is %v", rows, j, slope)
			}
		}
		if fit.Weights[3] > 1e-9 || fit.Scales[3] != 1 {
			t.Errorf("%d rows: the constant has weight %v and scale %v", rows, fit.Weights[3], fit.Scales[3])
		}
	}
}

func TestTwoGroupsGetTheirOwnRates(t *testing.T) {
	fit := train(t, Task{
		Columns: [][]float32{{0, 0, 0, 0, 2, 2, 2, 2}}, L2: 1e-9,
		Labels: []bool{true, false, false, false, true, true, false, false},
	})
	low, high := Sigmoid(fit.Intercept-fit.Weights[0]), Sigmoid(fit.Intercept+fit.Weights[0])
	if fit.Means[0] != 1 || fit.Scales[0] != 1 || math.Abs(low-0.25) > 1e-7 || math.Abs(high-0.5) > 1e-7 {
		t.Errorf("got %+v, so rates of %v and %v", fit, low, high)
	}
}

func TestSeparableRowsConverge(t *testing.T) {
	fit := train(t, Task{Columns: [][]float32{{1, 2, 3, 4}}, Labels: []bool{false, false, true, true}, L2: 1e-6})
	if fit.Weights[0] < 10 || fit.Weights[0] > 100 {
		t.Errorf("got %+v", fit)
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	task := awkwardTask(60000, 6)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := train(t, task)
	runtime.GOMAXPROCS(5)
	if five := train(t, task); !reflect.DeepEqual(one, five) {
		t.Errorf("one thread gives %+v and five %+v", one, five)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	task := awkwardTask(500, 5)
	task.OnStep = func() error { cancel(); return nil }
	if _, err := Train(ctx, task); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkTrain(b *testing.B) {
	task := awkwardTask(632443, 48)
	for b.Loop() {
		train(b, task)
	}
}

package gbdt

import "testing"

var shapes = []struct {
	name          string
	rows, columns int
	params        Params
}{
	{"depth-wise", 632_443, 48, Params{Trees: 50, MaxDepth: 6, Bins: 256, Rate: 0.1, L2: 1, MinChildHessian: 1}},
	{"leaf-wise", 790_215, 200, Params{Trees: 50, MaxLeaves: 24, MinLeafRows: 1000, Bins: 63, Rate: 0.04, L2: 100, ColumnShare: 0.2, RandomThresholds: true}},
}

func BenchmarkForest(b *testing.B) {
	defer func(chosen kernels) { kernel = chosen }(kernel)
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			data := newTable(1, shape.rows, shape.columns, -5)
			task := data.task(shape.params.Bins)
			forest := mustTrain(b, task, shape.params)
			sample := newTable(2, 10_000, shape.columns, -5).columns
			stages := []struct {
				name string
				run  func()
			}{
				{"cuts", func() { NewCuts(sample, shape.params.Bins) }},
				{"put", func() { data.put(task.Data) }},
				{"train", func() { mustTrain(b, task, shape.params) }},
				{"margins", func() { data.margins(forest) }},
				{"shap", func() { forest.SHAP(sample) }},
			}
			for _, kernel = range available() {
				for _, stage := range stages {
					b.Run(stage.name+"/"+kernel.name, func(b *testing.B) {
						for b.Loop() {
							stage.run()
						}
					})
				}
			}
		})
	}
}

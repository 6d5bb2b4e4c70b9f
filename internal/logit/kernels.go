package logit

// addProducts adds Σ weights[j]·columns[j][from+i] to each out[i].
func addProducts(out []float64, columns [][]float32, from int, weights []float64) {
	n, j := len(out), 0
	for ; j+4 <= len(columns); j += 4 {
		a, b, c, d := columns[j][from:][:n], columns[j+1][from:][:n], columns[j+2][from:][:n], columns[j+3][from:][:n]
		wa, wb, wc, wd := weights[j], weights[j+1], weights[j+2], weights[j+3]
		for i := range out {
			out[i] += (wa*float64(a[i]) + wb*float64(b[i])) + (wc*float64(c[i]) + wd*float64(d[i]))
		}
	}
	for ; j < len(columns); j++ {
		for i, value := range columns[j][from:][:n] {
			out[i] += weights[j] * float64(value)
		}
	}
}

// addDots adds Σ residuals[i]·columns[j][from+i] to each out[j].
func addDots(out []float64, columns [][]float32, from int, residuals []float64) {
	n, j := len(residuals), 0
	for ; j+4 <= len(columns); j += 4 {
		a, b, c, d := columns[j][from:][:n], columns[j+1][from:][:n], columns[j+2][from:][:n], columns[j+3][from:][:n]
		var sa, sb, sc, sd float64
		for i, residual := range residuals {
			sa += residual * float64(a[i])
			sb += residual * float64(b[i])
			sc += residual * float64(c[i])
			sd += residual * float64(d[i])
		}
		out[j], out[j+1], out[j+2], out[j+3] = out[j]+sa, out[j+1]+sb, out[j+2]+sc, out[j+3]+sd
	}
	for ; j < len(columns); j++ {
		sum := 0.0
		for i, value := range columns[j][from:][:n] {
			sum += residuals[i] * float64(value)
		}
		out[j] += sum
	}
}

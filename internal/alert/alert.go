// Package alert turns a stay's scores into alerts, and prices high rows as the 2019 challenge does.
package alert

// Policy is how alerts fire and when they count. It is the same for every system.
type Policy struct {
	Window int // an alert is timely in this many hours before onset
	Snooze int // the least number of hours from one alert to the next
}

// Fire lists the rows of one stay that alert. A score equal to the threshold is high; NaN never is.
func (p Policy) Fire(scores []float64, threshold float64) []int {
	var rows []int
	for t := 0; t < len(scores); t++ {
		if scores[t] >= threshold {
			rows = append(rows, t)
			t += max(p.Snooze, 1) - 1
		}
	}
	return rows
}

// Timely reports whether an alert at row t warns of the onset in time.
func (p Policy) Timely(t, onset int) bool { return t < onset && t >= onset-p.Window }

package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
)

// A Crowd counts different patients until there are MinPatients. The zero Crowd is empty.
type Crowd struct{ patients [][2]string }

// Add counts a patient of a site.
func (c *Crowd) Add(site, patient string) {
	if key := [2]string{site, patient}; !c.Enough() && !slices.Contains(c.patients, key) {
		c.patients = append(c.patients, key)
	}
}

// Enough reports whether there are MinPatients.
func (c *Crowd) Enough() bool { return len(c.patients) >= MinPatients }

func (c *Crowd) join(other *Crowd) {
	for _, key := range other.patients {
		c.Add(key[0], key[1])
	}
}

func (c *Crowd) small() bool { return len(c.patients) > 0 && !c.Enough() }

// enough reports whether the chosen stays come from MinPatients patients.
func (j *judge) enough(chosen func(i int) bool) bool {
	var crowd Crowd
	for i := 0; i < len(j.Stays) && !crowd.Enough(); i++ {
		if chosen(i) {
			crowd.Add(j.Stays[i].Site, j.Stays[i].Patient)
		}
	}
	return crowd.Enough()
}

// JoinSmall removes edges between bins until each holds enough. It returns none if all together do not.
func JoinSmall[Edge any](edges []Edge, enough func(from, to Edge) bool) []Edge {
	joined := []Edge{edges[0]}
	for _, edge := range edges[1:] {
		if enough(joined[len(joined)-1], edge) {
			joined = append(joined, edge)
		}
	}
	if len(joined) == 1 {
		return nil
	}
	joined[len(joined)-1] = edges[len(edges)-1]
	return joined
}

// A cell is the stays of one group that have one outcome.
type cell struct {
	Crowd
	stays  int
	hidden bool
}

// A row is one group's non-septic and septic cell.
type row struct {
	cells [2]cell
	named bool
}

// Census counts the stays of each group, and suppresses what would single out fewer than MinPatients
// patients. It reads no score, so every system shows the same cells. The stays are in order of site.
func Census(stays []icu.Stay, groupings []string) []Grouping {
	// A cell hidden at one site is hidden in the pool, or the other sites could be subtracted from it.
	pools := make([]map[string]*row, len(groupings))
	for g := range pools {
		pools[g] = map[string]*row{}
	}
	for from, to := 0, 0; from < len(stays); from = to {
		for to < len(stays) && stays[to].Site == stays[from].Site {
			to++
		}
		for g, table := range suppressAll(stays[from:to], len(groupings)) {
			for group, own := range table.rows {
				pooled := rowOf(pools[g], group)
				pooled.named = pooled.named || own.named
				for outcome := range pooled.cells {
					pooled.cells[outcome].stays += own.cells[outcome].stays
					pooled.cells[outcome].hidden = pooled.cells[outcome].hidden || own.cells[outcome].hidden
				}
			}
		}
	}
	census := make([]Grouping, len(groupings))
	for g, name := range groupings {
		census[g] = publish(name, pools[g])
	}
	return census
}

// suppressAll tabulates one site. A grouping gives way to those before it, so that a study's own
// change nothing in the built-in ones.
func suppressAll(stays []icu.Stay, groupings int) []*tabulation {
	var tables []*tabulation
	for g := range groupings {
		table := tabulate(stays, g)
		suppress(table.rows)
		for again := true; again; {
			again = slices.ContainsFunc(tables, func(earlier *tabulation) bool { return table.hideNested(earlier, stays) })
		}
		tables = append(tables, table)
	}
	return tables
}

func rowOf(table map[string]*row, group string) *row {
	found := table[group]
	if found == nil {
		found = &row{}
		table[group] = found
	}
	return found
}

func groupOf(stay *icu.Stay, g int) string {
	if g >= len(stay.Groups) {
		return ""
	}
	return stay.Groups[g]
}

func tabulate(stays []icu.Stay, g int) *tabulation {
	table := &tabulation{map[string]*row{}, make([]*cell, len(stays))}
	for i := range stays {
		stay := &stays[i]
		c := &rowOf(table.rows, groupOf(stay, g)).cells[count(stay.Septic)]
		c.stays++
		c.Add(stay.Site, stay.Patient)
		table.cellOf[i] = c
	}
	return table
}

// suppress hides small cells. Each outcome's total is published, so it then hides the next smallest
// until the hidden cells together hold enough patients, and if they never do, all.
func suppress(table map[string]*row) {
	var columns [2][]*cell
	for _, group := range slices.Sorted(maps.Keys(table)) {
		r := table[group]
		var all Crowd
		all.join(&r.cells[0].Crowd)
		all.join(&r.cells[1].Crowd)
		r.named = all.Enough()
		for outcome := range r.cells {
			c := &r.cells[outcome]
			c.hidden = !r.named || c.small()
			columns[outcome] = append(columns[outcome], c)
		}
	}
	for _, column := range columns {
		var hidden Crowd
		for _, c := range column {
			if c.hidden {
				hidden.join(&c.Crowd)
			}
		}
		slices.SortStableFunc(column, func(a, b *cell) int { return cmp.Compare(a.stays, b.stays) })
		for _, c := range column {
			if hidden.small() && c.stays > 0 {
				c.hidden = true
				hidden.join(&c.Crowd)
			}
		}
		for _, c := range column {
			c.hidden = c.hidden || hidden.small()
		}
	}
}

func publish(name string, table map[string]*row) Grouping {
	grouping := Grouping{Name: name}
	shown := func(c *cell) Number {
		if c.hidden {
			return None()
		}
		return Number(c.stays)
	}
	for _, group := range slices.SortedFunc(maps.Keys(table), compareGroups) {
		r := table[group]
		if !r.named {
			grouping.Withheld = true
			continue
		}
		grouping.Groups = append(grouping.Groups, Group{
			Name: group, NonSeptic: shown(&r.cells[0]), Septic: shown(&r.cells[1]),
			TimelyDetection: unknown(), Detection: unknown(), FalseAlertsPerDay: unknown(),
		})
	}
	return grouping
}

func compareGroups(a, b string) int {
	return cmp.Or(
		cmp.Compare(count(a == ""), count(b == "")),
		cmp.Compare(slices.Index(icu.AgeBands, a), slices.Index(icu.AgeBands, b)),
		cmp.Compare(a, b),
	)
}

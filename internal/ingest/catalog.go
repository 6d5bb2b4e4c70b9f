package ingest

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/units"
	"github.com/forewarn/forewarn/internal/seeded"
	"github.com/forewarn/forewarn/internal/study"
)

// catalog knows the cohort's columns, and which of a site's codes and headers go into each.
// It is only read once it is made.
type catalog struct {
	columns   []icu.Variable // the variables, then the scores
	variables int
	clock     int               // the column of ICULOS, or −1
	parts     map[uint16]int    // by column, how many parts its sum has
	targets   map[string]target // by cell.Name
}

type target struct {
	column   int
	part     int // from 1 in a sum
	unit     string
	declared bool // the unit is the study's
	explicit bool // the code is the study's
}

// newCatalog maps the study's codes and, for the variables that it leaves alone, their own names
// and those of a preset. Scores in elsewhere come from a joined table, and are left out.
func newCatalog(request Request, preset string, elsewhere []string) *catalog {
	c := &catalog{
		columns: slices.Clone(request.Variables), variables: len(request.Variables),
		parts: map[uint16]int{}, targets: map[string]target{},
	}
	c.clock = c.index("ICULOS")
	mappings := mappingsOf(request.Site)
	codes := codeMaps[cmp.Or(request.Site.CodeMap, preset)]
	for column, variable := range request.Variables {
		if mapping := mappings[cell.Name(variable.Name)]; len(mapping.From)+len(mapping.Sum) == 0 && !mapping.Ignore {
			for _, code := range slices.Concat([]string{variable.Name}, synonyms[variable.Name], codes[variable.Name]) {
				code, unit, _ := strings.Cut(code, " ")
				c.targets[cell.Name(code)] = target{column: column, unit: cmp.Or(mapping.Unit, unit), declared: mapping.Unit != ""}
			}
		}
	}
	for column, variable := range request.Variables {
		if mapping := mappings[cell.Name(variable.Name)]; !mapping.Ignore {
			c.mapExplicitly(column, mapping)
		}
	}
	for _, name := range request.Scores {
		score := icu.Variable{Name: icu.ScoreColumn(name), Min: -math.MaxFloat64, Max: math.MaxFloat64}
		c.columns = append(c.columns, score)
	}
	for _, name := range request.Scores {
		if !slices.Contains(elsewhere, name) {
			c.targets[scoreTarget(name)] = target{column: c.index(icu.ScoreColumn(name))}
		}
	}
	return c
}

// scoreTarget keeps a score apart from a variable of the same name, since a column can be both.
func scoreTarget(name string) string { return icu.ScoreColumn(cell.Name(name)) }

// mappingsOf gathers what a site says of each variable, under `variables:` or `columns:`.
func mappingsOf(site study.Reading) map[string]study.Mapping {
	mappings := map[string]study.Mapping{}
	for _, name := range slices.Sorted(maps.Keys(site.Variables)) {
		mappings[cell.Name(name)] = site.Variables[name]
	}
	for name, column := range site.Columns {
		if _, isRole := defaultNames[name]; !isRole && variableOfRole[name] == "" {
			mapping := mappings[cell.Name(name)]
			mapping.From = append(slices.Clip(mapping.From), column)
			mappings[cell.Name(name)] = mapping
		}
	}
	return mappings
}

// variableOfRole gives the keys of `columns:` that stand for a variable.
var variableOfRole = map[string]string{"age": "Age", "sex": "Gender"}

func (c *catalog) mapExplicitly(column int, mapping study.Mapping) {
	for _, code := range mapping.From {
		unit := cmp.Or(mapping.Units[code], mapping.Unit)
		c.targets[cell.Name(code)] = target{column: column, unit: unit, declared: unit != "", explicit: true}
	}
	for i, code := range mapping.Sum {
		c.targets[cell.Name(code)] = target{column: column, part: i + 1, unit: mapping.Unit, declared: true, explicit: true}
		c.parts[uint16(column)] = len(mapping.Sum)
	}
}

// index returns the column with the given key in Cohort.Columns, or −1.
func (c *catalog) index(name string) int {
	return slices.IndexFunc(c.columns, func(v icu.Variable) bool { return v.Name == name })
}

func (c *catalog) isScore(column uint16) bool { return int(column) >= c.variables }

// measure makes the reader of one code or header. The unit beside it gives way to the study's.
func (c *catalog) measure(t target, code, unit string) (measure, error) {
	m := measure{
		column: uint16(t.column), source: uint16(seeded.Hash(0, cell.Name(code))) &^ partBit, variable: c.columns[t.column],
		tally: Tally{Variable: c.columns[t.column].Name, Code: code, Declared: t.declared},
	}
	if c.isScore(m.column) {
		return m, nil
	}
	if t.part > 0 {
		m.source = partBit | uint16(t.part)
	}
	if t.declared || units.IsUnstated(unit) {
		unit = t.unit
	}
	var err error
	m.scale = units.Of(m.variable)
	m.unit, err = units.Find(m.variable, unit)
	return m, err
}

// ofHeader finds the variable that a column holds, and the unit that its header gives.
func (c *catalog) ofHeader(name string) (t target, unit string, found bool) {
	if t, found = c.targets[cell.Name(name)]; found {
		return t, "", true
	}
	if match := nameAndUnit.FindStringSubmatch(name); match != nil {
		t, found = c.targets[cell.Name(match[1])]
		return t, match[2], found
	}
	return target{}, "", false
}

// ofCode finds the variable or score of an event's code. Of a code in MEDS's form, such as
// LAB//50912//mg/dL, the study may give the beginning or the second part.
func (c *catalog) ofCode(code string) (t target, unit string, found bool) {
	name := cell.Name(code)
	if t, found = c.targets[scoreTarget(name)]; found {
		return t, "", true
	}
	if t, found = c.targets[string(cell.ID([]byte(name)))]; found {
		return t, "", true
	}
	parts := strings.Split(code, "//")
	for n := len(parts) - 1; n > 0; n-- {
		if t, found = c.targets[cell.Name(strings.Join(parts[:n], "//"))]; found {
			return t, parts[n], true
		}
	}
	if len(parts) > 1 {
		// MEDICATION//Potassium is no potassium level.
		t, found = c.targets[cell.Name(parts[1])]
		return t, append(parts, "")[2], found && (t.explicit || slices.Contains(measurementPrefixes, cell.Name(parts[0])))
	}
	return target{}, "", false
}

// bound is a table's column and the measure that reads it.
type bound struct {
	at int
	measure
}

// bind finds the columns of a table that hold variables or scores.
func (c *catalog) bind(h *header) []bound {
	var bindings []bound
	add := func(at int, t target, unit string) {
		m, err := c.measure(t, h.names[at], unit)
		if err != nil {
			h.fail("%v", err)
		}
		h.named(h.names[at])
		bindings = append(bindings, bound{at, m})
	}
	renamed := map[int]target{}
	for _, role := range slices.Sorted(maps.Keys(variableOfRole)) {
		if at, column := h.find(role), c.index(variableOfRole[role]); at >= 0 && column >= 0 {
			renamed[at] = target{column: column}
		}
	}
	for at, name := range h.names {
		if t, unit, found := c.ofHeader(name); found {
			add(at, t, unit)
		} else if t, found := renamed[at]; found {
			add(at, t, "")
		} else if t, found := c.targets[cell.Name(givenAs(h.given, name))]; found {
			add(at, t, "")
		}
		if t, found := c.targets[scoreTarget(name)]; found {
			add(at, t, "")
		}
	}
	return bindings
}

// givenAs returns the key under which `columns:` names a column, or "".
func givenAs(columns map[string]string, name string) string {
	for _, key := range slices.Sorted(maps.Keys(columns)) {
		if cell.Name(columns[key]) == cell.Name(name) {
			return key
		}
	}
	return ""
}

// knows tells a column's name from the words of a title.
func (c *catalog) knows(given ...map[string]string) func(string) bool {
	return func(name string) bool {
		_, _, isVariable := c.ofHeader(name)
		_, isScore := c.targets[scoreTarget(name)]
		return isVariable || isScore || isRoleName[cell.Name(name)] ||
			slices.ContainsFunc(given, func(columns map[string]string) bool { return givenAs(columns, name) != "" })
	}
}

var isRoleName = func() map[string]bool {
	set := map[string]bool{}
	for _, names := range defaultNames {
		for _, name := range names {
			set[cell.Name(name)] = true
		}
	}
	return set
}()

package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // time_zone must work on a host without a zone database

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/units"
)

// Site is one hospital's data and how to read it.
type Site struct {
	Name    string `yaml:"name" json:"name"`
	Reading `yaml:",inline"`
	Access  `yaml:",inline"`
	Line    int `yaml:"-" json:"-"`
}

// Reading says where a site's files are and what they mean.
type Reading struct {
	Data       string             `yaml:"data" json:"data"`
	Format     string             `yaml:"format" json:"format,omitempty"`
	Limit      int                `yaml:"limit" json:"limit,omitempty"`
	LabelLead  *int               `yaml:"label_lead" json:"label_lead,omitempty"`
	Columns    map[string]string  `yaml:"columns" json:"columns,omitempty"`
	Variables  map[string]Mapping `yaml:"variables" json:"variables,omitempty"`
	CodeMap    string             `yaml:"code_map" json:"code_map,omitempty"`
	OnsetCodes []string           `yaml:"onset_codes" json:"onset_codes,omitempty"`
	Stays      *Table             `yaml:"stays" json:"stays,omitempty"`
	Labels     *Table             `yaml:"labels" json:"labels,omitempty"`
	Scores     []Table            `yaml:"scores" json:"scores,omitempty"`
	// MinJoin is the least share of stays that a joined table must match. Unset, it is a half.
	MinJoin  *float64 `yaml:"min_join" json:"min_join,omitempty"`
	Spelling `yaml:",inline"`
}

// Spelling settles what a file's own content may leave in doubt.
type Spelling struct {
	DateOrder string `yaml:"date_order" json:"date_order,omitempty"` // dmy or mdy
	TimeZone  string `yaml:"time_zone" json:"time_zone,omitempty"`   // of times without an offset
	TimeUnit  string `yaml:"time_unit" json:"time_unit,omitempty"`   // of times that are plain numbers
	Decimal   string `yaml:"decimal" json:"decimal,omitempty"`       // point or comma
	Encoding  string `yaml:"encoding" json:"encoding,omitempty"`     // of text without a byte order mark
}

// Mapping says which of a site's codes or columns hold a variable, and in which unit.
type Mapping struct {
	From   []string          `yaml:"from" json:"from,omitempty"`
	Sum    []string          `yaml:"sum" json:"sum,omitempty"` // codes whose readings at one time add up to it
	Unit   string            `yaml:"unit" json:"unit,omitempty"`
	Units  map[string]string `yaml:"units" json:"units,omitempty"` // by code, where codes differ in unit
	Ignore bool              `yaml:"ignore" json:"ignore,omitempty"`
}

// UnmarshalYAML reads `HR: PULSE` and `HR: [PULSE, ECG_RATE]` as `HR: {from: …}`.
func (m *Mapping) UnmarshalYAML(node *yaml.Node) error {
	type plain Mapping
	switch node.Kind {
	case yaml.ScalarNode:
		m.From = []string{node.Value}
		return nil
	case yaml.SequenceNode:
		return node.Decode(&m.From)
	default:
		return node.Decode((*plain)(m))
	}
}

// Table is a file, or a folder of files, that is joined to a site's data.
type Table struct {
	Data     string            `yaml:"data" json:"data"`
	Columns  map[string]string `yaml:"columns" json:"columns,omitempty"`
	Spelling `yaml:",inline"`  // where it differs from the site's
}

// UnmarshalYAML reads `stays: stays.csv` as `stays: {data: stays.csv}`.
func (t *Table) UnmarshalYAML(node *yaml.Node) error {
	type plain Table
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&t.Data)
	}
	return node.Decode((*plain)(t))
}

// Access says how a site's files are reached, and by whom.
type Access struct {
	Anonymous bool   `yaml:"anonymous" json:"anonymous,omitempty"`
	Region    string `yaml:"region" json:"region,omitempty"`
	// TaskQueue is set when the site's own worker does all work on its patients.
	TaskQueue string `yaml:"task_queue" json:"task_queue,omitempty"`
	// SkipAfter asks for a report without the site if its worker stays away this long.
	SkipAfter time.Duration `yaml:"skip_after" json:"skip_after,omitempty"`
}

// TimeUnits gives the length of each value of time_unit.
var TimeUnits = map[string]time.Duration{
	"days": 24 * time.Hour, "hours": time.Hour, "minutes": time.Minute, "seconds": time.Second,
	"milliseconds": time.Millisecond, "microseconds": time.Microsecond, "nanoseconds": time.Nanosecond,
}

var (
	formats     = []string{"psv", "table", "events", "yaib", "meds", "clif", "seismometer"}
	columnRoles = []string{"stay", "patient", "time", "variable", "value", "unit", "label", "onset", "start", "end", "age", "sex", "score"}
)

const maxLabelLead = 336

// Locations points at every path or URL that reading the site opens.
func (r *Reading) Locations() []*string {
	locations := []*string{&r.Data}
	for _, table := range r.tables() {
		locations = append(locations, &table.Data)
	}
	return locations
}

func (r *Reading) tables() []*Table {
	tables := slices.DeleteFunc([]*Table{r.Stays, r.Labels}, func(t *Table) bool { return t == nil })
	for i := range r.Scores {
		tables = append(tables, &r.Scores[i])
	}
	return tables
}

// Validate finds the mistakes that show without opening a file.
func (r *Reading) Validate(variables []icu.Variable) error {
	switch {
	case r.Limit < 0:
		return fmt.Errorf("limit must be 1 or more stays")
	case r.LabelLead != nil && (*r.LabelLead < 0 || *r.LabelLead > maxLabelLead):
		return fmt.Errorf("label_lead must be 0 to %d hours", maxLabelLead)
	case r.MinJoin != nil && (*r.MinJoin < 0 || *r.MinJoin > 1):
		return fmt.Errorf("min_join must be a share from 0 to 1")
	}
	names := make([]string, len(variables))
	for i, variable := range variables {
		names[i] = variable.Name
	}
	problems := []error{oneOf("format", r.Format, formats), oneOf("code_map", r.CodeMap, []string{"mimic-iv", "clif", "yaib"})}
	for _, table := range append(r.tables(), &Table{Data: "data", Columns: r.Columns, Spelling: r.Spelling}) {
		problems = append(problems, table.validate(slices.Concat(columnRoles, names)))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		variable, known := icu.Find(variables, name)
		if !known {
			return fmt.Errorf("unknown variable %q. Did you mean %q? A new one is declared under the study's own `variables:`", name, fault.Nearest(name, names))
		}
		problems = append(problems, r.Variables[name].validate(variable))
	}
	return firstError(append(problems, r.checkCodesAreDistinct())...)
}

func (r *Reading) checkCodesAreDistinct() error {
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		for _, code := range slices.Concat(r.Variables[name].From, r.Variables[name].Sum) {
			if other, taken := owners[cell.Name(code)]; taken && other != name {
				return fmt.Errorf("%q is mapped to both %s and %s. Keep one", code, other, name)
			}
			owners[cell.Name(code)] = name
		}
	}
	return nil
}

func (t *Table) validate(keys []string) error {
	if t.Data == "" {
		return fmt.Errorf("a joined table has no data. Add `data:` with its file")
	}
	for _, key := range slices.Sorted(maps.Keys(t.Columns)) {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("unknown key %q under columns. Did you mean %q? Write forewarn's name first, as in {stay: encounter_id}", key, fault.Nearest(key, keys))
		}
	}
	if _, err := time.LoadLocation(t.TimeZone); err != nil || t.TimeZone == "Local" {
		return fmt.Errorf("unknown time_zone %q. Write UTC or a name such as Europe/Berlin", t.TimeZone)
	}
	if _, err := htmlindex.Get(t.Encoding); err != nil && t.Encoding != "" {
		return fmt.Errorf("unknown encoding %q. Write a name such as windows-1252", t.Encoding)
	}
	return firstError(
		oneOf("date_order", t.DateOrder, []string{"dmy", "mdy"}),
		oneOf("time_unit", t.TimeUnit, slices.Sorted(maps.Keys(TimeUnits))),
		oneOf("decimal", t.Decimal, []string{"point", "comma"}),
	)
}

func (m Mapping) validate(variable icu.Variable) error {
	for _, code := range slices.Sorted(maps.Keys(m.Units)) {
		if !slices.Contains(m.From, code) {
			return fmt.Errorf("the units of %s name %q, which is not under its `from:`. Add it there", variable.Name, code)
		}
	}
	for _, unit := range append(slices.Sorted(maps.Values(m.Units)), m.Unit) {
		if _, err := units.Find(variable, unit); err != nil {
			return err
		}
	}
	return nil
}

func oneOf(key, value string, known []string) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q. Write one of %s", key, value, strings.Join(known, ", "))
}

func firstError(problems ...error) error {
	for _, err := range problems {
		if err != nil {
			return err
		}
	}
	return nil
}

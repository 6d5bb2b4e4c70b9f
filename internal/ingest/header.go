package ingest

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

// roleNames gives, for each role that a column can have, its names in order of preference.
type roleNames map[string][]string

var defaultNames = roleNames{
	"stay":     {"stay", "stay_id", "icustay_id", "hospitalization_id", "encounter_id"},
	"patient":  {"patient", "patient_id", "subject_id"},
	"id":       {"id"},
	"time":     {"time", "timestamp", "datetime", "charttime", "prediction_time", "hour", "ICULOS"},
	"variable": {"variable", "code", "itemid"},
	"value":    {"numeric_value", "numerical_value", "valuenum", "value"},
	"text":     {"text_value"},
	"unit":     {"unit", "valueuom"},
	"label":    {challengeLabel, "label", "boolean_value"},
	"onset":    {"onset", "onset_time", "sepsis_onset"},
	"start":    {"start", "start_time", "intime", "in_dttm"},
	"end":      {"end", "end_time", "outtime", "out_dttm"},
}

const challengeLabel = "SepsisLabel"

// header finds a table's columns. It keeps the first mistake, so that callers check once.
type header struct {
	place    fault.Place
	names    []string
	plain    []string          // names, as cell.Name has them
	given    map[string]string // by the study for this table: these must exist
	borrowed map[string]string // by the study for the site: tried before the defaults
	preset   roleNames         // by the format, in place of the defaults
	used     []bool
	err      error
}

func newHeader(place fault.Place, names []string) *header {
	h := &header{place: place, names: names, used: make([]bool, len(names))}
	for _, name := range names {
		h.plain = append(h.plain, cell.Name(name))
	}
	return h
}

func (h *header) fail(format string, args ...any) {
	if h.err == nil {
		h.err = h.place.Errorf(format, args...)
	}
}

// named returns the column that has the first of the names to be there, or −1.
func (h *header) named(names ...string) int {
	for _, name := range names {
		plain := cell.Name(name)
		at := slices.Index(h.plain, plain)
		if at < 0 || plain == "" {
			continue
		}
		if slices.Contains(h.plain[at+1:], plain) {
			if at = slices.Index(h.names, name); at < 0 || slices.Contains(h.names[at+1:], name) {
				h.fail("two columns are called %s. Remove or rename one", name)
				return -1
			}
		}
		h.used[at] = true
		return at
	}
	return -1
}

// find returns the column that has a role, or −1.
func (h *header) find(role string) int {
	if name, given := h.given[role]; given {
		at := h.named(name)
		if at < 0 {
			h.fail("there is no column %q. Did you mean %q? Correct `%s:` under `columns:`", name, fault.Nearest(name, h.names), role)
		}
		return at
	}
	if names, preset := h.preset[role]; preset {
		return h.named(append([]string{h.borrowed[role]}, names...)...)
	}
	return h.named(append([]string{h.borrowed[role]}, defaultNames[role]...)...)
}

// need is find for a column that the table cannot do without.
func (h *header) need(role string) int {
	at := h.find(role)
	if at < 0 {
		h.lacks(role)
	}
	return at
}

func (h *header) lacks(role string) {
	if names := h.preset[role]; len(names) > 0 {
		h.fail("there is no column %s, which this format needs. Export it too", names[0])
	}
	h.fail("there is no %s column among %s. If the header is missing, add it; otherwise name the column, as in `columns: {%s: my_column}`", role, h.list(), role)
}

func (h *header) list() string {
	const shown = 12
	if len(h.names) > shown {
		return printable(strings.Join(h.names[:shown], ", ") + ", …")
	}
	return printable(strings.Join(h.names, ", "))
}

// keys are the columns that say whose a row is.
type keys struct {
	key       int
	patient   int  // −1 if there is none
	byPatient bool // the key names a patient, for want of a stay
	composite bool // the key is unique only within a patient
}

func (h *header) keys() keys {
	k := keys{key: h.find("stay"), patient: h.find("patient")}
	if k.key < 0 {
		k.key, k.byPatient = k.patient, k.patient >= 0
	}
	if k.key < 0 {
		k.key = h.find("id")
	}
	if k.key < 0 {
		h.lacks("stay")
	}
	return k
}

func (h *header) unused() []string {
	var names []string
	for i, name := range h.names {
		if !h.used[i] && name != "" && !strings.HasPrefix(h.plain[i], "unnamed:") && !strings.HasPrefix(name, "__index") {
			names = append(names, name)
		}
	}
	return names
}

// nameAndUnit matches a header such as "Temp (°F)".
var nameAndUnit = regexp.MustCompile(`^(.+?) *[(\[](.+)[)\]]$`)

// adopt takes the site's `columns:` for its own data. Those that a joined table may hold instead
// need not be there.
func (h *header) adopt(columns map[string]string, joined bool) {
	h.given, h.borrowed = maps.Clone(columns), columns
	if joined {
		maps.DeleteFunc(h.given, func(role, _ string) bool {
			return slices.Contains([]string{"patient", "label", "onset", "start", "end", "age", "sex"}, role)
		})
	}
}

package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
	"github.com/forewarn/forewarn/internal/study"
)

// roleHints are parts of a column's name that suggest its role, the best first.
var roleHints = roleNames{
	"stay":     {"stay", "encounter", "enc", "csn", "visit", "admission", "hadm", "case", "episode", "patient", "subject", "mrn", "id"},
	"time":     {"time", "dttm", "hour", "date", "recorded", "charted", "taken", "when", "offset", "ts"},
	"variable": {"variable", "code", "item", "param", "component", "measure", "test", "concept", "name", "type", "what"},
	"value":    {"value", "result", "val", "reading", "num"},
	"unit":     {"unit", "uom"},
	"label":    {"label", "sepsis", "outcome", "target"},
}

// variableHints are names that hospitals often use. They are only ever suggested, never applied.
var variableHints = codeMap{
	"HR": {"pulse", "pulserate"}, "Temp": {"temperature", "tempf degF", "temperaturef degF"}, "O2Sat": {"oxygensaturation", "pulseox"},
	"Resp": {"rr", "resprate", "respirations"}, "SBP": {"systolic", "systolicbp", "bpsys"}, "DBP": {"diastolic", "diastolicbp", "bpdia"},
	"MAP": {"meanbp", "mbp"}, "WBC": {"leukocytes", "whitecells"},
}

const (
	starterRows  = 200_000
	starterNames = 40
)

// Starter writes a study file to begin from, for an export whose columns are not known.
func Starter(ctx context.Context, storage Storage, location string) (string, error) {
	request := Request{Site: study.Reading{Data: location}, Variables: icu.Builtin}
	source := &Source{Request: request}
	s := &surveyor{opener: opener{ctx, storage, source, &source.Request.Site, newCatalog(request, "", nil)}}
	var err error
	if s.files, s.lone, err = s.list(location); err != nil {
		return "", err
	}
	if err := surveyTables(s); err != nil {
		return "", err
	}
	part := source.part(dataRole)
	largest := slices.MaxFunc(part.Files, func(a, b File) int { return cmp.Compare(a.Size, b.Size) })
	var text string
	err = s.open(part, largest, func(table *tabular.Table, h *header) error {
		roles := guessRoles(h)
		names := h.unused()
		if _, isLog := roles["variable"]; isLog {
			if names, err = commonCodes(ctx, table, roles["variable"]); err != nil {
				return err
			}
		}
		data, err := s.dataLike(part, largest, h)
		text = writeStarter(data, h, roles, names, s.catalog)
		return err
	})
	return text, err
}

// dataLike names the folder if the file is one of several with its columns, or has some of them in
// its folders' names. Otherwise it names the file.
func (s *surveyor) dataLike(part Part, file File, h *header) (string, error) {
	columns, shared := slices.Sorted(slices.Values(h.plain)), strings.Contains(path.Dir(file.Name), "=")
	for _, other := range part.Files {
		if shared || other == file {
			continue
		}
		err := s.open(part, other, func(_ *tabular.Table, h *header) error {
			shared = slices.Equal(columns, slices.Sorted(slices.Values(h.plain)))
			return nil
		})
		if err != nil && !fault.IsInput(err) {
			return "", err
		}
	}
	if shared {
		return part.Data, nil
	}
	return pathOf(part.Data, file), nil
}

func guessRoles(h *header) map[string]int {
	roles := map[string]int{}
	for _, role := range []string{"stay", "time", "unit", "value", "variable", "label"} {
		at := h.find(role)
		for _, hint := range roleHints[role] {
			for i := 0; i < len(h.names) && at < 0; i++ {
				if !h.used[i] && strings.Contains(h.plain[i], hint) && (role != "unit" || len(h.names) < 10) {
					at = i
				}
			}
		}
		if at >= 0 {
			roles[role], h.used[at] = at, true
		}
	}
	_, hasCodes := roles["variable"]
	if _, hasValues := roles["value"]; !hasCodes || !hasValues {
		for _, role := range []string{"variable", "value", "unit"} {
			if at, found := roles[role]; found {
				h.used[at] = false
				delete(roles, role)
			}
		}
	}
	return roles
}

func commonCodes(ctx context.Context, table *tabular.Table, column int) ([]string, error) {
	counts, rows := map[string]int{}, 0
	err := table.Each(ctx, []int{column}, func(b *tabular.Batch) error {
		for row := range b.Rows {
			counts[string(b.Text(row, column))]++
		}
		if rows += b.Rows; rows >= starterRows {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }), nil
}

func writeStarter(file string, h *header, roles map[string]int, names []string, known *catalog) string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(fmt.Sprintf(format, args...) + "\n") }
	_, isLog := roles["variable"]
	line("# A study file to start from. Its guesses come from names alone: check each one.")
	line("name: my-study\nsites:\n  - name: my-site\n    data: %s", quoted(file))
	line("    format: %s", map[bool]string{true: "events", false: "table"}[isLog])
	line("    columns: # the file has %s", h.list())
	for _, role := range []string{"stay", "time", "variable", "value", "unit", "label"} {
		if at, found := roles[role]; found {
			line("      %s: %s", role, quoted(h.names[at]))
		} else if role == "stay" || role == "time" {
			line("      # %s: which column?", role)
		}
	}
	line("    variables: # add `unit:` where it is not forewarn's, as in degF or mmol/L")
	codes, strangers := map[string][]string{}, []string{}
	for _, name := range names {
		if variable, unit := suggestVariable(name, known); variable == "" {
			strangers = append(strangers, name)
		} else if codes[variable] = append(codes[variable], name); unit != "" {
			codes[variable+" "+name] = []string{unit}
		}
	}
	for _, variable := range icu.Builtin {
		if from := codes[variable.Name]; from != nil {
			line("      %s: %s", variable.Name, starterMapping(variable.Name, from, codes))
		}
	}
	for _, name := range strangers[:min(len(strangers), starterNames)] {
		line("      # VARIABLE: {from: [%s]}", quoted(name))
	}
	if _, labelled := roles["label"]; labelled && !isLog {
		line("    # label_lead: 0 # how many hours before onset the label turns on")
	} else {
		line("    # stays: {data: stays.csv} # stay, start, end, onset (empty if none); optional patient, age, sex")
	}
	line("systems: [news2, qsofa, sirs]")
	return text.String()
}

func starterMapping(variable string, from []string, codes map[string][]string) string {
	var names, units []string
	for _, name := range from {
		names = append(names, quoted(name))
		for _, unit := range codes[variable+" "+name] {
			units = append(units, quoted(name)+": "+unit)
		}
	}
	if len(units) == 0 {
		return "{from: [" + strings.Join(names, ", ") + "]}"
	}
	return "{from: [" + strings.Join(names, ", ") + "], units: {" + strings.Join(units, ", ") + "}}"
}

func quoted(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\ufffd")) }

func suggestVariable(name string, known *catalog) (variable, unit string) {
	if t, _, found := known.ofHeader(name); found {
		return known.columns[t.column].Name, ""
	}
	for _, codes := range []codeMap{variableHints, clifCodes, mimicCodes} {
		for _, variable := range slices.Sorted(maps.Keys(codes)) {
			for _, code := range codes[variable] {
				if code, unit, _ := strings.Cut(code, " "); cell.Name(code) == cell.Name(name) {
					return variable, unit
				}
			}
		}
	}
	return "", ""
}

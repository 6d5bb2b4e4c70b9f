package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
	"github.com/forewarn/forewarn/internal/study"
)

// Part is one table of an export, which may be many files.
type Part struct {
	Role string
	study.Table
	Files []File
}

// The roles that every format has. A format may add its own.
const (
	dataRole   = "data"
	staysRole  = "stays"
	labelsRole = "labels"
	scoresRole = "scores"
)

// format is one layout of export.
type format struct {
	name string
	// claims tells the format by its files' names. It is nil if only a header can.
	claims func(files []File) bool
	survey func(*surveyor) error // says which files are which part
	split  func(*splitter) error // reads the data part, and the format's own
	codes  string                // its entry in codeMaps
}

func formats() []format {
	return []format{
		{"seismometer", claimsSeismometer, surveySeismometer, splitSeismometer, ""},
		{"yaib", claimsYAIB, surveyYAIB, splitYAIB, "yaib"},
		{"clif", claimsCLIF, surveyCLIF, splitCLIF, "clif"},
		{"meds", claimsMEDS, surveyMEDS, splitMEDS, "mimic-iv"},
		{"psv", nil, surveyStayFiles, splitStayFiles, ""},
		{"table", nil, surveyTables, splitTable, ""},
		{"events", nil, surveyTables, splitEvents, ""},
	}
}

func formatNamed(name string) (format, error) {
	for _, f := range formats() {
		if f.name == name {
			return f, nil
		}
	}
	return format{}, fault.Inputf("unknown format %q", name)
}

func (s *Source) part(role string) Part {
	if parts := s.parts(role); len(parts) > 0 {
		return parts[0]
	}
	return Part{}
}

func (s *Source) parts(role string) []Part {
	return slices.DeleteFunc(slices.Clone(s.Parts), func(p Part) bool { return p.Role != role })
}

func (s *Source) has(role string) bool { return len(s.parts(role)) > 0 }

// opener opens a site's tables.
type opener struct {
	ctx     context.Context
	storage Storage
	source  *Source
	site    *study.Reading
	catalog *catalog
}

type surveyor struct {
	opener
	files []File // of the site's data, less those that have been given a part
	lone  bool   // the site's data is one file
}

// Survey lists an export and works out its format. It reads at most some headers.
func Survey(ctx context.Context, storage Storage, request Request) (*Source, error) {
	source := &Source{Request: request, Format: request.Site.Format, Files: map[string][]File{}}
	s := &surveyor{opener: opener{ctx, storage, source, &source.Request.Site, newCatalog(request, "", nil)}}
	var err error
	if s.files, s.lone, err = s.list(s.site.Data); err != nil {
		return nil, err
	}
	if err := s.addJoinedTables(); err != nil {
		return nil, err
	}
	if source.Format == "" {
		if source.Format, err = s.detect(); err != nil {
			return nil, err
		}
	}
	format, err := formatNamed(source.Format)
	if err == nil {
		err = format.survey(s)
	}
	if err != nil {
		return nil, err
	}
	for _, part := range source.Parts {
		source.Files[part.Data] = append(source.Files[part.Data], part.Files...)
	}
	for location, files := range source.Files {
		slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
		source.Files[location] = slices.Compact(files)
	}
	for _, file := range filesThat(s.files, looksLikeData) {
		if len(source.Ignored) < maxIgnoredNames {
			source.Ignored = append(source.Ignored, file.Name)
		}
	}
	return source, nil
}

func looksLikeData(name string) bool {
	return isTable(name) || isArchive(name) || hasEnding(name, ".xlsx", ".xls") || strings.Contains(name, ".psv")
}

func (s *surveyor) list(location string) (files []File, lone bool, err error) {
	if files, err = s.storage.List(s.ctx, location); err != nil {
		return nil, false, err
	}
	if lone = len(files) == 1 && pathOf(location, files[0]) == location; !lone {
		files = filesThat(files, func(name string) bool { return !isClutter(name) })
	}
	if lone && hasEnding(location, ".xlsx", ".xls", ".ods") {
		return nil, false, fault.Place{File: location}.Errorf("spreadsheets are not read. Save the sheet as CSV")
	}
	return files, lone, nil
}

func (s *surveyor) addJoinedTables() error {
	var parts []Part
	if s.site.Stays != nil {
		parts = append(parts, Part{Role: staysRole, Table: *s.site.Stays})
	}
	if s.site.Labels != nil {
		parts = append(parts, Part{Role: labelsRole, Table: *s.site.Labels})
	}
	for _, table := range s.site.Scores {
		parts = append(parts, Part{Role: scoresRole, Table: table})
	}
	for _, part := range parts {
		files, lone, err := s.list(part.Data)
		if err != nil {
			return err
		}
		if part.Files = files; !lone {
			part.Files = firstKind(files, isStayFile, isTable, isArchive, isPlainText)
		}
		if len(part.Files) == 0 {
			return fault.Place{File: part.Data}.Errorf("there is no table here. Point `%s:` at a CSV, TSV or Parquet file, or a folder of them", part.Role)
		}
		if part.Role != scoresRole || len(s.source.Request.Scores) > 0 {
			s.source.Parts = append(s.source.Parts, part)
		}
		if !s.lone {
			inside := strings.TrimSuffix(part.Data, "/") + "/"
			s.files = slices.DeleteFunc(s.files, func(file File) bool {
				return part.Data != s.site.Data && strings.HasPrefix(pathOf(s.site.Data, file)+"/", inside)
			})
		}
	}
	return nil
}

// take makes a part of some of the site's files, unless the study has named one for the role.
func (s *surveyor) take(role string, files []File) {
	if len(files) == 0 || s.source.has(role) {
		return
	}
	s.source.Parts = append(s.source.Parts, Part{Role: role, Data: s.site.Data, Files: files})
	s.discard(files)
}

func (s *surveyor) discard(files []File) {
	gone := make(map[string]bool, len(files))
	for _, file := range files {
		gone[file.Name] = true
	}
	s.files = filesThat(s.files, func(name string) bool { return !gone[name] })
}

// takeSideTables finds the joined tables that lie beside the data under their own names.
func (s *surveyor) takeSideTables() {
	for _, role := range []string{staysRole, labelsRole, scoresRole} {
		if files := tablesNamed(s.files, role); !s.lone && len(files) < len(filesThat(s.files, isTable)) {
			if role != scoresRole || len(s.source.Request.Scores) > 0 {
				s.take(role, files)
			}
			s.discard(files)
		}
	}
}

func (s *surveyor) takeData(files []File, what string) error {
	if s.take(dataRole, files); len(files) == 0 {
		return fault.Place{File: s.site.Data}.Errorf("there is no data here: no %s. Point `data:` at the export", what)
	}
	return nil
}

func (s *surveyor) tables() []File {
	if s.lone {
		return s.files
	}
	return firstKind(s.files, isTable, isStayFile, isPlainText)
}

func surveyTables(s *surveyor) error {
	s.takeSideTables()
	return s.takeData(s.tables(), "CSV, TSV or Parquet file")
}

func surveyStayFiles(s *surveyor) error {
	files := s.files
	if !s.lone {
		files = firstKind(s.files, isStayFile, isArchive, isTable)
	}
	if err := s.takeData(files, ".psv file, archive of them, or table"); err != nil || isArchive(files[0].Name) {
		return err
	}
	seen := make(map[string]int, len(files))
	for i, file := range files {
		key := fileKey(file.Name)
		if other, twice := seen[key]; twice {
			return stayTwice(pathOf(s.site.Data, file), pathOf(s.site.Data, files[other]))
		}
		if seen[key] = i; !isUsableID(key) {
			return unusableFileName(pathOf(s.site.Data, file))
		}
	}
	if s.source.FilePerStay = len(s.source.Parts) == 1; s.source.FilePerStay && s.site.Limit > 0 {
		slices.SortFunc(files, func(a, b File) int { return icu.CompareIDs(stem(a.Name), stem(b.Name)) })
		s.source.Parts[0].Files = files[:min(len(files), s.site.Limit)]
	}
	return nil
}

func (s *surveyor) detect() (string, error) {
	for _, format := range formats() {
		if format.claims != nil && !s.lone && format.claims(s.files) {
			return format.name, nil
		}
	}
	stayFiles := filesThat(s.files, isStayFile)
	if len(stayFiles) > 1 || len(stayFiles) == 0 && len(filesThat(s.files, isTable)) == 0 && (!s.lone || isArchive(s.files[0].Name)) &&
		(len(filesThat(s.files, isArchive)) > 0 || len(filesThat(s.files, isPlainText)) == 0) {
		return "psv", nil
	}
	files := stayFiles
	if len(files) == 0 {
		s.takeSideTables()
		files = s.tables()
	}
	var name string
	err := s.open(Part{Role: dataRole, Data: s.site.Data}, files[0], func(_ *tabular.Table, h *header) error {
		if name = s.formatOf(h); len(stayFiles) > 0 && name == "" {
			name, h.err = "psv", nil
		}
		if name == "" && h.err == nil {
			h.fail("the format is not clear from the columns %s. A table needs a stay, a time and some variables; an event log a stay, a time, a variable and a value. "+
				"Name them with `columns:` and `variables:`; `forewarn check` prints a study file to start from", h.list())
			return unknownFormat{h.err}
		}
		return h.err
	})
	return name, err
}

// formatOf tells a format by its header, or returns "".
func (s *surveyor) formatOf(h *header) string {
	key, time := cmp.Or(h.find("stay")+1, h.find("patient")+1, h.find("id")+1), h.find("time")
	switch {
	case key == 0 || time < 0:
		return ""
	case h.named("code") >= 0 && h.find("stay") < 0 && h.named("subject_id", "numeric_value", "numerical_value") >= 0:
		return "meds"
	case h.find("variable") >= 0 && h.find("value") >= 0:
		return "events"
	case len(s.catalog.bind(h)) > 0 || len(s.source.Request.Scores) > 0:
		return "table"
	}
	return ""
}

type unknownFormat struct{ error }

func (u unknownFormat) Unwrap() error      { return u.error }
func (unknownFormat) Is(target error) bool { return errors.Is(target, ErrUnknownFormat) }

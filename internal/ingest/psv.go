package ingest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// ParseFiles reads some files of a Source that is FilePerStay.
func ParseFiles(ctx context.Context, storage Storage, request Request, files []File) (*icu.Cohort, Quality, error) {
	for _, file := range files {
		if file.Size > maxStayFileBytes {
			return nil, Quality{}, stayFileTooLarge(pathOf(request.Site.Data, file))
		}
	}
	contents, err := storage.ReadAll(ctx, request.Site.Data, files)
	if err != nil {
		return nil, Quality{}, err
	}
	a := newAssembly(request, manifest{Format: "psv"})
	stays := make([]stayFile, len(files))
	for i, file := range files {
		a.Stays = append(a.Stays, facts{ID: stem(file.Name)})
		stays[i] = stayFile{i, pathOf(request.Site.Data, file), contents[i]}
	}
	if err := a.readStayFiles(ctx, stays); err != nil {
		return nil, Quality{}, err
	}
	return a.finish()
}

// stayFile is a file that holds one stay, or its predictions.
type stayFile struct {
	slot int
	name string
	data []byte
}

func stayFileTooLarge(name string) error {
	return fault.Place{File: name}.Errorf("the file is larger than one stay's limit of %d MB. If it holds many stays, set `format: table`", maxStayFileBytes>>20)
}

// stem is a file's name without its folder and the endings that say its format.
func stem(name string) string {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	if hasEnding(name, ".gz") {
		name = name[:len(name)-len(".gz")]
	}
	return strings.TrimSuffix(name, path.Ext(name))
}

// unpack undoes a stay file's own compression.
func (f *stayFile) unpack() error {
	if !hasEnding(f.name, ".gz") {
		return nil
	}
	guard := &tabular.Guard{Name: f.name, Content: bytes.NewReader(f.data)}
	unpacked, err := guard.Gunzip(0)
	if err == nil {
		f.data, err = io.ReadAll(unpacked)
	}
	f.name = f.name[:len(f.name)-len(".gz")]
	return guard.Explain(err)
}

// readStayFiles reads the stays' own files, which come in the order of their slots.
func (a *assembly) readStayFiles(ctx context.Context, files []stayFile) error {
	for i := range files {
		if err := files[i].unpack(); err != nil {
			return err
		}
		lines := bytes.Count(files[i].data, []byte("\n"))
		if lines <= 1 {
			lines += bytes.Count(files[i].data, []byte("\r"))
		}
		a.capacity += min(lines+1, maxStayHours)
	}
	reader := &sheetReader{spelling: a.request.Site.Spelling, known: a.catalog.knows(a.request.Site.Columns), bind: a.bindStayFile}
	rows := 0
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return err
		}
		sheet, err := reader.read(ctx, file.name, file.data)
		if err != nil {
			return err
		}
		stay := &a.Stays[file.slot]
		stay.at, stay.Rows, stay.End = rows, sheet.rows, stay.Start+int64(sheet.rows)*hour
		rows += sheet.rows
		a.placeSheet(stay, sheet)
		if stay.labels = sheet.labels; sheet.labels.on {
			stay.labels.firstOn, stay.labels.lastOff = stay.Start+sheet.labels.firstOn*hour, stay.Start-1
		}
		stay.Patient, stay.Groups = cmp.Or(stay.Patient, sheet.ids[1]), fillGroups(stay.Groups, sheet.groups)
		if a.quality.RepeatedRows += sheet.repeated; sheet.irregular {
			include(&a.quality.Notes, "In some files ICULOS does not go up by one a row. Each row was still taken as the next hour.")
		}
	}
	reader.report(&a.quality)
	for _, layout := range reader.layouts {
		include(&a.quality.Unused, layout.header.unused()...)
	}
	return nil
}

func (a *assembly) bindStayFile(h *header) wideColumns {
	h.adopt(a.request.Site.Columns, a.Joined)
	columns := a.catalog.bindWide(h, a.request.Subgroups)
	if columns.ids = []int{h.find("stay"), h.find("patient")}; len(columns.bindings) == 0 {
		h.fail("the header is missing, or names no known variable: it has %s. Begin the file with a line such as HR|O2Sat|Temp|SepsisLabel", h.list())
	}
	if a.OutcomeElsewhere {
		return columns
	}
	if columns.label = labelColumn(h, a.request, nil, &a.quality); columns.label < 0 && !a.request.Unlabelled {
		h.fail("there is no %s column, so %s", challengeLabel, noOutcome)
	}
	return columns
}

func (a *assembly) placeSheet(stay *facts, s *sheet) {
	from := 0
	for row, end := range s.ends {
		for _, v := range s.values[from:end] {
			if s.layout.medians {
				a.hold(stay.at+row, 0, v)
			} else {
				a.column(v.column)[stay.at+row] = v.number
			}
		}
		from = end
	}
	a.settle()
}

// fillGroups sets those of a stay's groups that are still unknown.
func fillGroups(groups, known []string) []string {
	if !slices.ContainsFunc(known, func(name string) bool { return name != "" }) {
		return groups
	}
	groups = append(groups, make([]string, max(0, len(known)-len(groups)))...)
	for g, name := range known {
		if groups[g] == "" {
			groups[g] = name
		}
	}
	return groups
}

// splitStayFiles passes each stay's file on as it is, since the shards can parse them in parallel.
func splitStayFiles(s *splitter) error {
	part := s.source.part(dataRole)
	s.roster.fromFiles = true
	if s.site.Limit > 0 {
		err := s.eachStayFile(part, func(name string, _ int) (bool, error) {
			_, err := s.roster.addFile(name)
			return false, err
		}, nil)
		if err != nil {
			return err
		}
		s.roster.limit(s.site.Limit)
	}
	var current *stay
	waiting := len(s.roster.chosenStays())
	return s.eachStayFile(part, func(name string, archive int) (wanted bool, err error) {
		s.shards.beginFile(archive)
		if s.site.Limit == 0 {
			current, err = s.roster.addFile(name)
			return true, err
		}
		if waiting == 0 {
			return false, errEnough
		}
		current = s.roster.byID[fileKey(name)]
		return current != nil && !current.skipped, nil
	}, func(name string, data []byte) error {
		waiting--
		return s.shards.writeFile(current, stayFileTag, 0, name, data)
	})
}

// ColumnReader reads whole columns of numbers from files in the challenge's layout.
type ColumnReader struct {
	reader sheetReader
	names  []string
}

// NewColumnReader reads the named columns. It is not safe for concurrent use.
func NewColumnReader(names ...string) *ColumnReader {
	catalog := newCatalog(Request{Scores: names}, "", nil)
	return &ColumnReader{names: names, reader: sheetReader{known: catalog.knows(), bind: func(h *header) wideColumns {
		for _, name := range names {
			if h.named(name) < 0 {
				h.fail("there is no column %s among %s. Add it, or the header if that is missing", name, h.list())
			}
		}
		return wideColumns{bindings: catalog.bind(h), label: -1}
	}}}
}

// Read returns the columns of one file, with NaN for a cell that is empty or not finite.
func (r *ColumnReader) Read(ctx context.Context, name string, data []byte) ([][]float64, error) {
	sheet, err := r.reader.read(ctx, name, data)
	if err != nil {
		return nil, err
	}
	columns := make([][]float64, len(r.names))
	for i := range columns {
		columns[i] = icu.Missing(sheet.rows)
	}
	from := 0
	for row, end := range sheet.ends {
		for _, v := range sheet.values[from:end] {
			columns[v.column][row] = v.number
		}
		from = end
	}
	return columns, nil
}

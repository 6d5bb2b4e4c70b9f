package ingest

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
	"github.com/forewarn/forewarn/internal/study"
)

// spellingOf is a part's own spelling, filled in from the site's.
func (o *opener) spellingOf(part Part) study.Spelling {
	own, site := part.Spelling, o.site.Spelling
	return study.Spelling{
		DateOrder: cmp.Or(own.DateOrder, site.DateOrder), TimeZone: cmp.Or(own.TimeZone, site.TimeZone), TimeUnit: cmp.Or(own.TimeUnit, site.TimeUnit),
		Decimal: cmp.Or(own.Decimal, site.Decimal), Encoding: cmp.Or(own.Encoding, site.Encoding),
	}
}

// applySpelling tells a table what the study has settled.
func applySpelling(table *tabular.Table, spelling study.Spelling) {
	clock := &table.Clock
	clock.Order = map[string]cell.Order{"dmy": cell.DayFirst, "mdy": cell.MonthFirst}[spelling.DateOrder]
	clock.Unit = study.TimeUnits[spelling.TimeUnit]
	clock.Decimal = cmp.Or(map[string]cell.Decimal{"point": cell.Point, "comma": cell.Comma}[spelling.Decimal], clock.Decimal)
	if spelling.TimeZone != "" {
		clock.Zone, _ = time.LoadLocation(spelling.TimeZone) // the study's loader has checked it
	}
}

// open passes one of a part's files to use.
func (o *opener) open(part Part, file File, use func(*tabular.Table, *header) error) error {
	content, err := o.storage.Open(o.ctx, part.Data, file)
	if err != nil {
		return err
	}
	defer closeInput(content)
	spelling := o.spellingOf(part)
	options := tabular.Options{Encoding: spelling.Encoding, Known: o.catalog.knows(part.Columns, o.site.Columns), Folders: path.Dir(file.Name)}
	table, err := tabular.Open(pathOf(part.Data, file), content, file.Size, options)
	if err != nil {
		return err
	}
	applySpelling(table, spelling)
	h := newHeader(table.Place(), table.Header)
	if h.given, h.borrowed = part.Columns, o.site.Columns; part.Role == dataRole {
		h.adopt(o.site.Columns, len(o.source.Parts) > 1 || o.site.Stays != nil)
	}
	return use(table, h)
}

// eachTable opens a part's files in turn.
func (o *opener) eachTable(part Part, preset roleNames, use func(*tabular.Table, *header) error) error {
	for _, file := range part.Files {
		err := o.open(part, file, func(table *tabular.Table, h *header) (err error) {
			h.preset = preset
			if table.Clock.Order == cell.EitherOrder && len(datesInDoubt(table)) > 0 {
				if part.DateOrder, err = o.findDateOrder(part); err != nil {
					return err
				}
				applySpelling(table, o.spellingOf(part))
			}
			return use(table, h)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// datesInDoubt lists the columns that have dates such as 01/02/2024.
func datesInDoubt(table *tabular.Table) []int {
	var columns []int
	for _, record := range table.Sample {
		for at, field := range record[:min(len(record), len(table.Header))] {
			if _, numeric := cell.OrderOf(field); numeric && !slices.Contains(columns, at) {
				columns = append(columns, at)
			}
		}
	}
	return columns
}

// findDateOrder reads on until a day past the 12th shows the order. It returns "" if none does.
func (o *opener) findDateOrder(part Part) (found string, err error) {
	for i := 0; i < len(part.Files) && err == nil; i++ {
		err = o.open(part, part.Files[i], func(table *tabular.Table, _ *header) error {
			columns := datesInDoubt(table)
			return table.Each(o.ctx, columns, func(b *tabular.Batch) error {
				for row := range b.Rows {
					for _, at := range columns {
						if order, _ := cell.OrderOf(string(b.Raw(row, at))); order != cell.EitherOrder {
							found = map[cell.Order]string{cell.DayFirst: "dmy", cell.MonthFirst: "mdy"}[order]
							return errEnough
						}
					}
				}
				return nil
			})
		})
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return found, err
}

const maxNameBytes = 256

// readName reads an id or a group's name, or "" from a column that is not there.
func readName(b *tabular.Batch, row, column int) (string, error) {
	name := cell.ID(b.Text(row, column))
	switch {
	case !utf8.Valid(name):
		return "", b.Place(row, column).Errorf("%s is not UTF-8. Save the file as UTF-8, or name its encoding, as in `encoding: windows-1252`", b.Quote(row, column))
	case len(name) > maxNameBytes:
		return "", b.Place(row, column).Errorf("%s is longer than a name's limit of %d bytes. Check `columns:`", b.Quote(row, column), maxNameBytes)
	case isRoundedID(name):
		return "", b.Place(row, column).Errorf("%s looks like a long id that a spreadsheet has rounded. Export the column as text", b.Quote(row, column))
	}
	return string(name), nil
}

// isRoundedID recognises 1.23457E+11.
func isRoundedID(name []byte) bool {
	n := len(name)
	return n >= len("1.2E+11") && (name[1] == '.' || name[1] == ',') && name[0]-'0' <= 9 && name[n-4]|0x20 == 'e' && name[n-3] == '+'
}

// id reads whose a row is.
func (k keys) id(b *tabular.Batch, row int) (string, error) {
	id, err := readName(b, row, k.key)
	if err == nil && id == "" {
		err = b.Place(row, k.key).Errorf("the id is missing. Fill it in, or remove the row")
	}
	if err != nil || !k.composite {
		return id, err
	}
	patient, err := readName(b, row, k.patient)
	return patient + "-" + id, err
}

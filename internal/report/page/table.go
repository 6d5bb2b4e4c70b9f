package page

import (
	"bytes"
	"encoding/csv"
	"net/url"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/report/chart"
)

// Table is a table in the page, and the file tables/Name.csv. A row has a cell for each
// column, and its first heads it.
type Table struct {
	Name    string
	Title   string
	Caption Markup
	Columns []Column
	Rows    []Row
}

// Column is a table's heading, with the unit of its numbers.
type Column struct{ Title, Unit string }

// Titles makes columns from their titles. What follows a | is the unit.
func Titles(titles ...string) []Column {
	columns := make([]Column, len(titles))
	for i, title := range titles {
		columns[i].Title, columns[i].Unit, _ = strings.Cut(title, "|")
	}
	return columns
}

// Row is a line of a table. Its class is "", "marked" or "faint".
type Row struct {
	Cells []Cell
	Class string
}

// Add appends a row, and returns it for styling.
func (t *Table) Add(cells ...Cell) *Row {
	t.Rows = append(t.Rows, Row{Cells: cells})
	return &t.Rows[len(t.Rows)-1]
}

// HoistDetails moves a detail that a whole column shares into its heading.
func (t *Table) HoistDetails() {
	for i := range t.Columns {
		shared := t.Rows[0].Cells[i].Detail
		if shared == "" || t.has(i, func(c *Cell) bool { return c.Detail != shared }) {
			continue
		}
		t.Columns[i].Unit += ", " + shared
		for _, row := range t.Rows {
			row.Cells[i].Detail = ""
		}
	}
}

// Cell is plain text, or a formatted number with its interval.
type Cell struct {
	Text      string
	Number    bool
	Low, High string
	Detail    string   // a second, smaller line
	Tags      []string // caveats, such as "in-sample"
	Tone      Tone
	Link      string     // a place in this page, or a file beside it
	Pen       *chart.Pen // of a system, whose swatch is shown
	Bar       float64    // the share of the cell's width that a bar of Pen's colour fills
}

// Text is a cell of plain text.
func Text(text string) Cell { return Cell{Text: text} }

// Numeric reports whether a column holds numbers, which are set flush right.
func (t *Table) Numeric(column int) bool {
	return t.has(column, func(c *Cell) bool { return c.Number })
}

func (t *Table) has(column int, test func(*Cell) bool) bool {
	return slices.ContainsFunc(t.Rows, func(row Row) bool { return test(&row.Cells[column]) })
}

// Markup is the row's cells. They are built here because a report has thousands, too many for a template.
func (r Row) Markup() Markup {
	var text Markup
	for i := range r.Cells {
		switch cell := &r.Cells[i]; {
		case i == 0:
			text += `<th scope="row">` + cell.markup() + "</th>"
		case cell.Number:
			text += `<td class="n">` + cell.markup() + "</td>"
		default:
			text += "<td>" + cell.markup() + "</td>"
		}
	}
	return text
}

func (c *Cell) markup() Markup {
	text := Textf("%s", c.Text)
	if c.Link != "" {
		text = Textf(`<a href="%s">%s</a>`, safeLink(c.Link), text)
	}
	if c.Tone != Plain {
		text = Textf(`<span class="verdict %s">%s</span>`, c.Tone, text)
	}
	if c.Pen != nil {
		text = Textf(`<span class="name">%s%s</span>`, Swatch(*c.Pen), text)
	}
	for _, tag := range c.Tags {
		text += Textf(` <span class="tag">%s</span>`, tag)
	}
	if c.Bar > 0 {
		text += Textf(`<i class="bar" style="width:%.1f%%;background:%s"></i>`, 100*min(c.Bar, 1), c.Pen.Hex())
	}
	if c.Low != "" && (c.Low != c.Text || c.High != c.Text) {
		text += Textf(` <small class="interval">%s to %s</small>`, c.Low, c.High)
	}
	if c.Detail != "" {
		text += Textf(` <small>%s</small>`, c.Detail)
	}
	return text
}

// safeLink keeps a link within the page's own folder tree, whatever the name holds.
func safeLink(link string) string {
	if anchor, ok := strings.CutPrefix(link, "#"); ok {
		return "#" + url.PathEscape(anchor)
	}
	return "./" + (&url.URL{Path: link}).EscapedPath()
}

// CSV writes the table for a spreadsheet: intervals and notes get columns of their own, and the byte order
// mark makes Excel read UTF-8.
func (t *Table) CSV() ([]byte, error) {
	records := make([][]string, 1+len(t.Rows))
	for i, column := range t.Columns {
		title := column.Title
		if column.Unit != "" {
			title += " (" + column.Unit + ")"
		}
		for _, part := range cellParts {
			if part.suffix != "" && !t.has(i, func(c *Cell) bool { return part.of(c) != "" }) {
				continue
			}
			records[0] = append(records[0], Inert(title+part.suffix))
			for r, row := range t.Rows {
				records[1+r] = append(records[1+r], part.of(&row.Cells[i]))
			}
		}
	}
	text := bytes.NewBufferString("\ufeff")
	err := csv.NewWriter(text).WriteAll(records)
	return text.Bytes(), err
}

// What stands in place of a number.
const (
	Dash     = "–"        // it cannot be computed
	Withheld = "withheld" // too few patients lie behind it
)

var plainNumber = strings.NewReplacer(",", "", "−", "-", "+", "", Dash, "")

// cellParts are the columns that a cell can fill in a CSV file.
var cellParts = []struct {
	suffix string
	of     func(*Cell) string
}{
	{"", func(c *Cell) string {
		if c.Number {
			return plainNumber.Replace(c.Text)
		}
		return Inert(c.Text)
	}},
	{", from", func(c *Cell) string { return plainNumber.Replace(c.Low) }},
	{", to", func(c *Cell) string { return plainNumber.Replace(c.High) }},
	{", note", func(c *Cell) string {
		return Inert(strings.Trim(strings.Join(c.Tags, "; ")+"; "+c.Detail, "; "))
	}},
}

// Inert puts an apostrophe before text that a spreadsheet would run as a formula.
func Inert(text string) string {
	start := strings.TrimLeft(text, " \n")
	if start != "" && strings.ContainsAny(start[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}

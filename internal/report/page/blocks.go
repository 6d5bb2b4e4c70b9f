package page

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/forewarn/forewarn/internal/report/chart"
)

// Block is a part of a page. Kind names the template that shows it.
type Block interface{ Kind() string }

// Markup is text that is already HTML.
type Markup = template.HTML

// Textf fills in a format that the program wrote, which may hold HTML. Strings among the
// arguments stay text; Markup stays markup.
func Textf(format string, args ...any) Markup {
	escaped := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case Markup, int, float64:
			escaped[i] = arg
		default:
			escaped[i] = template.HTMLEscapeString(fmt.Sprint(arg))
		}
	}
	return Markup(fmt.Sprintf(format, escaped...)) //nolint:gosec // every argument was escaped above
}

// Swatch is a stretch of a pen's line, to stand beside a name.
func Swatch(pen chart.Pen) Markup {
	dash := strings.Trim(fmt.Sprint(pen.Dash), "[]")
	return Textf(`<svg class="swatch" viewBox="0 0 24 8" aria-hidden="true"><path d="M0 4H24" stroke="%s" stroke-dasharray="%s"/></svg>`,
		pen.Hex(), dash)
}

// Tone is how a finding should strike the reader. It is always shown by a sign as well as a colour.
type Tone string

// The tones.
const (
	Plain   Tone = ""
	Good    Tone = "good"
	Caution Tone = "caution"
	Bad     Tone = "bad"
)

// Paragraph is running text. Its class is "", "lead" or "note".
type Paragraph struct {
	Text  Markup
	Class string
}

// Prose is a paragraph made by Textf.
func Prose(format string, args ...any) Paragraph { return Paragraph{Text: Textf(format, args...)} }

// Note is small print made by Textf.
func Note(format string, args ...any) Paragraph { return Paragraph{Textf(format, args...), "note"} }

// Lead is a finding, set large, made by Textf.
func Lead(format string, args ...any) Paragraph { return Paragraph{Textf(format, args...), "lead"} }

// Heading opens a part of a section.
type Heading string

// Notice is a statement that must not be missed.
type Notice struct {
	Tone Tone
	Text Markup
}

// List is bullet points.
type List []Markup

// Figure is a chart in the page, and the file figures/Name.svg.
type Figure struct {
	Name    string
	Title   string
	Caption Markup
	Chart   chart.Chart
	Rank    Rank
	Cursor  bool // a script lays a cursor on it

	svg   []byte
	frame chart.Frame
}

// Rank says which figures are left to their files first when a page grows too large.
type Rank int

// The ranks.
const (
	Detail Rank = iota - 1
	Usual
	Essential
)

// Group holds blocks together. Its class is "columns", "card" or "".
type Group struct {
	Class  string
	Blocks []Block
}

// Columns sets blocks two abreast where there is room.
func Columns(blocks ...Block) Group { return Group{"columns", blocks} }

// Fold hides detail behind its summary. It is printed if the reader opened it or Print is set.
type Fold struct {
	Summary string
	Print   bool
	Blocks  []Block
}

// Tabs shows one pane at a time. All Tabs of a Set move together.
type Tabs struct {
	Set   string // panes of the set "site" are all printed; of any other, the chosen one
	Panes []Pane // the first is chosen at the start
}

// Pane is one of some Tabs.
type Pane struct {
	ID     int // the same for the same site or system throughout the page
	Label  Markup
	Blocks []Block
}

// Widget is a form that a script brings to life. Name is its template, and Data is handed to the
// script as JSON.
type Widget struct {
	Name   string
	Data   any
	Blocks []Block
}

// Kind implements Block.
func (Paragraph) Kind() string { return "paragraph" }

// Kind implements Block.
func (Heading) Kind() string { return "heading" }

// Kind implements Block.
func (Notice) Kind() string { return "notice" }

// Kind implements Block.
func (List) Kind() string { return "list" }

// Kind implements Block.
func (*Figure) Kind() string { return "figure" }

// Kind implements Block.
func (*Table) Kind() string { return "table" }

// Kind implements Block.
func (Group) Kind() string { return "group" }

// Kind implements Block.
func (Fold) Kind() string { return "fold" }

// Kind implements Block.
func (Tabs) Kind() string { return "tabs" }

// Kind implements Block.
func (w Widget) Kind() string { return w.Name }

// walk visits the blocks and all that they hold, in the page's order.
func walk(blocks []Block, visit func(Block)) {
	for _, block := range blocks {
		visit(block)
		switch parent := block.(type) {
		case Group:
			walk(parent.Blocks, visit)
		case Fold:
			walk(parent.Blocks, visit)
		case Widget:
			walk(parent.Blocks, visit)
		case Tabs:
			for _, pane := range parent.Panes {
				walk(pane.Blocks, visit)
			}
		}
	}
}

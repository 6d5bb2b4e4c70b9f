// Package page sets text, tables and figures as one HTML file that works offline and prints well.
package page

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"strings"
	"sync"

	"github.com/forewarn/forewarn/internal/parallel"
)

// Page is a document.
type Page struct {
	Title    string
	Subtitle Markup
	Notices  []Block // above everything else
	Sections []Section
	Footer   Markup
}

// Section is a part of a page with its own entry in the navigation.
type Section struct {
	ID, Name string // Name is the short form of Title
	Title    string
	Blocks   []Block
}

// sizeLimit is the most bytes of a page that can still go by mail.
const sizeLimit = 4_900_000

// Render returns the page, and its figures and tables as files by their paths.
func (p *Page) Render(ctx context.Context) (html []byte, files map[string][]byte, err error) {
	var figures []*Figure
	var tables []*Table
	for _, section := range p.Sections {
		walk(section.Blocks, func(block Block) {
			switch leaf := block.(type) {
			case *Figure:
				figures = append(figures, leaf)
			case *Table:
				tables = append(tables, leaf)
			}
		})
	}
	if err := parallel.For(ctx, len(figures), func(i int) error { return figures[i].draw() }); err != nil {
		return nil, nil, err
	}

	files = make(map[string][]byte, len(figures)+len(tables))
	for _, figure := range figures {
		files[figure.Path()] = figure.svg
	}
	for _, table := range tables {
		if files["tables/"+table.Name+".csv"], err = table.CSV(); err != nil {
			return nil, nil, err
		}
	}
	if len(files) != len(figures)+len(tables) {
		return nil, nil, fmt.Errorf("two figures or tables of %q share a name", p.Title)
	}
	html, err = p.fit(figures)
	return html, files, err
}

// fit sets the page, leaving figures to their files until it is small enough. A whole rank goes
// at once, so that no site shows more than another.
func (p *Page) fit(figures []*Figure) ([]byte, error) {
	for rank := Detail; ; rank++ {
		var text bytes.Buffer
		err := layout().ExecuteTemplate(&text, "page", p)
		if err != nil || text.Len() <= sizeLimit || rank == Essential {
			return text.Bytes(), err
		}
		for _, figure := range figures {
			if figure.Rank == rank {
				figure.svg = nil
			}
		}
	}
}

func (f *Figure) draw() (err error) {
	f.Chart.Title = f.Title
	f.svg, f.frame, err = f.Chart.Draw()
	return err
}

// Path is where the figure's file lies, from the page.
func (f *Figure) Path() string { return "figures/" + f.Name + ".svg" }

// Image is the drawn figure, empty if it was left to its file.
func (f *Figure) Image() Markup {
	return Markup(f.svg) //nolint:gosec // package chart escapes all text
}

// Frame tells a script where the figure's axes lie.
func (f *Figure) Frame() (string, error) {
	text, err := json.Marshal(f.frame)
	return string(text), err
}

//go:embed assets
var assets embed.FS

var layout = sync.OnceValue(func() *template.Template {
	script := joined("assets/*.js")
	digest := sha256.Sum256([]byte(script))
	root := template.New("")
	root.Funcs(template.FuncMap{
		// The policy lets the page's own script run, and lets nothing be fetched or sent.
		"policy": func() string {
			return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; " +
				"script-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
		},
		"script": func() template.JS { return template.JS(script) },                   //nolint:gosec // embedded in the program
		"style":  func() template.CSS { return template.CSS(joined("assets/*.css")) }, //nolint:gosec // embedded in the program
		"show": func(blocks []Block) (Markup, error) {
			var text strings.Builder
			for _, block := range blocks {
				if err := root.ExecuteTemplate(&text, block.Kind(), block); err != nil {
					return "", err
				}
			}
			return Markup(text.String()), nil //nolint:gosec // the output of templates
		},
	})
	return template.Must(root.ParseFS(assets, "assets/*.html"))
})

// joined is the embedded files that match a pattern, in the order of their names.
func joined(pattern string) string {
	var text strings.Builder
	names, _ := fs.Glob(assets, pattern)
	for _, name := range names {
		content, _ := assets.ReadFile(name)
		text.Write(content)
	}
	return text.String()
}

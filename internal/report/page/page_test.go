package page

import (
	"bytes"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/report/chart"
)

func TestTextfEscapesAllButMarkup(t *testing.T) {
	got := Textf("<b>%s</b> %s %d %s", "<i>%s", Markup("<br>"), 3, Tone("&"))
	if want := Markup("<b>&lt;i&gt;%s</b> <br> 3 &amp;"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTableCSV(t *testing.T) {
	table := Table{Columns: Titles("System", "Change|h", "=Stays")}
	table.Add(Cell{Text: "=1+1", Tags: []string{"in-sample"}}, Cell{Text: "−0.5", Low: "−1.0", High: "+0.2", Number: true}, Cell{Text: "1,200", Number: true})
	table.Add(Text(" @a, b"), Cell{Text: Dash, Number: true}, Text("x"))
	got, err := table.CSV()
	want := "\ufeff" + `System,"System, note",Change (h),"Change (h), from","Change (h), to",'=Stays
'=1+1,in-sample,-0.5,-1.0,0.2,1200
"' @a, b",,,,,x
`
	if err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestLinksStayLocal(t *testing.T) {
	for link, want := range map[string]string{
		"javascript:alert(1)": "./javascript:alert%281%29", "//host/a b#c": ".///host/a%20b%23c", "#methods": "#methods",
	} {
		if got := safeLink(link); got != want {
			t.Errorf("%s became %s, want %s", link, got, want)
		}
	}
}

func TestALargePageLeavesDetailToFiles(t *testing.T) {
	figure := func(name string, rank Rank) *Figure {
		return &Figure{Name: name, Title: name, Rank: rank, Chart: chart.Single(chart.Panel{})}
	}
	p := Page{Sections: []Section{{ID: "a", Blocks: []Block{figure("usual", Usual), figure("detail", Detail)}}}}
	small, _, err := p.Render(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	p.Footer = Markup(strings.Repeat("x", sizeLimit-len(small)+1))
	large, files, err := p.Render(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	detail, usual := files["figures/detail.svg"], files["figures/usual.svg"]
	if !bytes.Contains(small, detail) || bytes.Contains(large, detail) || !bytes.Contains(large, usual) || len(large) > sizeLimit {
		t.Errorf("a page of %d bytes should hold the usual figure alone", len(large))
	}
}

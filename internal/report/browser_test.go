package report_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report"
)

func startBrowser(t *testing.T) *rod.Browser {
	t.Helper()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	found := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if found < 0 && os.Getenv("CI") == "true" {
		t.Fatal("Chromium is not on PATH")
	} else if found < 0 {
		t.Skip("Chromium is not on PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	process := launcher.New().Context(ctx).Bin(must(exec.LookPath(names[found]))).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("no-first-run").Set("disable-background-networking").Set("disable-component-update").Set("disable-sync")
	browser := rod.New().Context(ctx).ControlURL(process.MustLaunch()).MustConnect()
	t.Cleanup(func() {
		if browser.Close() != nil {
			process.Kill()
		}
		process.Cleanup()
	})
	return browser
}

// open shows a page, and fails the test if it logs anything or makes a request.
func open(t *testing.T, browser *rod.Browser, html []byte) *rod.Page {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(html) }))
	t.Cleanup(server.Close)
	page := browser.MustPage()
	var events []string
	const last = "the test is over"
	var watcher sync.WaitGroup
	watcher.Go(page.EachEvent(
		func(e *proto.NetworkRequestWillBeSent) { events = append(events, e.Request.URL) },
		func(e *proto.LogEntryAdded) { events = append(events, e.Entry.Text) },
		func(e *proto.RuntimeExceptionThrown) {
			events = append(events, e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.RuntimeConsoleAPICalled) bool {
			events = append(events, e.Args[0].Value.Str())
			return events[len(events)-1] == last
		}))
	t.Cleanup(func() {
		page.MustEval(`text => console.log(text)`, last)
		watcher.Wait()
		if !slices.Equal(events, []string{server.URL + "/", last}) {
			t.Errorf("want the page's own request alone, got %q", events)
		}
		page.MustClose()
	})
	return page.MustNavigate(server.URL).MustWaitLoad()
}

// set changes a control as a reader would.
func set(page *rod.Page, name string, value any) {
	page.MustEval(`(name, value) => {
		const control = document.forms[0].elements[name];
		control.value = value;
		for (const type of ["input", "change"]) control.dispatchEvent(new Event(type));
	}`, name, value)
}

func texts(page *rod.Page, selector string) []string {
	var found []string
	for _, text := range page.MustEval(`selector => [...document.querySelectorAll(selector)].map(e => e.textContent)`, selector).Arr() {
		found = append(found, text.Str())
	}
	return found
}

func TestInBrowser(t *testing.T) {
	browser := startBrowser(t)
	t.Run("explorer", func(t *testing.T) { testExplorer(t, open(t, browser, usual().files["report.html"])) })
	t.Run("layout", func(t *testing.T) { testLayout(t, open(t, browser, usual().files["report.html"])) })
	t.Run("stay", func(t *testing.T) { testStay(t, browser) })
	t.Run("names", func(t *testing.T) { testNames(t, browser) })
}

func testExplorer(t *testing.T, page *rod.Page) {
	const beds = 44
	all := rows(usual().files["operating_points.csv"])
	set(page, "beds", beds)
	for _, site := range []string{"north", "south"} {
		set(page, "site", site)
		for _, system := range []string{"news2", "rolling-trees", "vendor"} {
			set(page, "system", system)
			points := slices.DeleteFunc(slices.Clone(all), func(row map[string]string) bool { return row["site"] != site || row["system"] != system })
			frozen := slices.IndexFunc(points, func(row map[string]string) bool { return row["frozen"] == "true" })
			wantTiles(t, page, points[frozen], beds)
			page.MustElement("[name=point]").MustType(input.ArrowLeft)
			wantTiles(t, page, points[frozen-1], beds)
			for i := 0; i < len(points); i += 1 + len(points)/15 {
				set(page, "point", i)
				wantTiles(t, page, points[i], beds)
			}
			page.MustElement("[name=reset]").MustClick()
			wantTiles(t, page, points[frozen], beds)
			if shown := texts(page, "#explorer-curves > :not([hidden]) h4"); !slices.Equal(shown, []string{system + " at " + site}) {
				t.Errorf("%s at %s shows the curves %q", system, site, shown)
			}
		}
	}
	if set(page, "beds", -3); texts(page, "dd b")[0] != "–" {
		t.Error("a negative number of beds was used")
	}
}

// wantTiles holds the explorer to a row of operating_points.csv, within the rounding of what it shows.
func wantTiles(t *testing.T, page *rod.Page, row map[string]string, beds float64) {
	t.Helper()
	shown := texts(page, "dd > *")
	for i, tile := range []struct {
		column              string
		scale, offset, step float64
	}{
		{"alerts_per_day", beds / 2, 0, 0.1}, {"false_alerts_per_day", 1, 0, 0.01}, {"timely_detection", 100, 0, 1},
		{"timely_detection", -100, 100, 1}, {"alerts_per_case", 1, 0, 1}, {"median_lead_h", 1, 0, 0.1},
	} {
		cells := []string{row[tile.column], row[tile.column+"_lo"], row[tile.column+"_hi"]}
		if tile.scale < 0 {
			slices.Reverse(cells[1:])
		}
		got := strings.Fields(strings.NewReplacer(",", "", "to", "", "–", "").Replace(shown[2*i] + " " + shown[2*i+1]))
		if slices.Contains(cells, "") { // no interval, and perhaps no value
			cells = strings.Fields(cells[0])
		}
		if !slices.EqualFunc(got, cells, func(text, cell string) bool {
			return math.Abs(number(text)-(tile.offset+tile.scale*number(cell))) <= 0.502*tile.step
		}) {
			t.Errorf("%s at %s, point %s: tile %d shows %v, from %s %v", row["system"], row["site"], row["point"], i, got, tile.column, cells)
		}
	}
}

func testLayout(t *testing.T, page *rod.Page) {
	visible := func(table string) bool { return page.MustElement(`[data-name="` + table + `"]`).MustVisible() }
	if !visible("ranking_south") || visible("ranking_north") {
		t.Error("the external site should be shown first, and alone")
	}
	if page.MustElementR("#audits button", "north").MustClick(); visible("ranking_south") || !visible("ranking_north") {
		t.Error("choosing a site in one section should choose it in all")
	}
	if broken := page.MustEval(`() => [...document.querySelectorAll("a[href^='#']")].filter(a => !document.querySelector(a.hash)).join()`).Str(); broken != "" {
		t.Errorf("links lead nowhere: %s", broken)
	}
	page.MustEval(`() => document.querySelectorAll("details").forEach(fold => fold.open = true)`)
	fits := func(medium string, width int) {
		page.MustSetViewport(width, 800, 1, false)
		if got := page.MustEval(`() => document.documentElement.scrollWidth`).Int(); got > width {
			t.Errorf("on %s the page is %d wide, in %d", medium, got, width)
		}
	}
	fits("a phone", 360)
	if err := (proto.EmulationSetEmulatedMedia{Media: "print"}).Call(page); err != nil {
		t.Fatal(err)
	}
	if fits("paper", 695); !visible("ranking_south") || !visible("ranking_north") {
		t.Error("print should show every site")
	}
}

func testStay(t *testing.T, browser *rod.Browser) {
	out := usual()
	septic := slices.IndexFunc(out.cohorts[1].Stays, func(s icu.Stay) bool { return s.Septic && s.Onset > 40 })
	for _, model := range []int{0, 6} { // a rule, and trees
		stay := out.stayPage(out.models[model], septic)
		page := open(t, browser, must(report.RenderStay(stay)))
		wantAll(t, texts(page, ".lead")[0], fmt.Sprintf("onset of sepsis at hour %d", stay.Cohort.Stays[0].Onset))
		for hour := 0; hour < len(stay.Scores); hour += 7 {
			set(page, "hour", hour)
			want, largest, total := 0.0, 0, 0.0
			for f, contributions := range stay.Explanation.Contributions {
				if want += contributions[hour]; math.Abs(contributions[hour]) > math.Abs(stay.Explanation.Contributions[largest][hour]) {
					largest = f
				}
			}
			for _, effect := range texts(page, "tbody .n") {
				total += number(strings.Replace(effect, "−", "-", 1))
			}
			if top := texts(page, "tbody td")[0]; math.Abs(total-want) > 0.07 || !strings.HasPrefix(top, stay.Explanation.Labels[largest]+": ") {
				t.Errorf("%s, hour %d: effects add to %v, want %v; the first is %q", stay.Card.Name, hour, total, want, top)
			}
		}
		alert := stay.Alerts[len(stay.Alerts)-1]
		set(page, "hour", alert-1)
		page.MustElement("[name=next]").MustClick()
		if status := texts(page, "output")[0]; !strings.HasPrefix(status, fmt.Sprint(alert, ": score ")) || !strings.HasSuffix(status, ", alert") {
			t.Errorf("the last alert is at hour %d; the page says %q", alert, status)
		}
	}
}

func testNames(t *testing.T, browser *rod.Browser) {
	out := hostile()
	stay := out.stayPage(out.models[1], 0)
	stay.Cohort.Stays[0].ID, stay.Explanation.Labels = hostileSite, slices.Repeat([]string{hostileGroup}, len(stay.Explanation.Labels))
	history := &report.History{Study: hostileGroup, Runs: []report.HistoryRun{report.NewHistoryRun(time.Time{}, hostileSite, out.results)}}
	for _, html := range [][]byte{out.files["report.html"], must(report.RenderStay(stay)), must(report.RenderHistory(history))} {
		page := open(t, browser, html)
		wantAll(t, texts(page, "main")[0], hostileSite, hostileSystem, hostileGroup)
		if scripts := texts(page, "img, script:not([type])"); len(scripts) != 1 || page.MustInfo().Title == "taken" {
			t.Errorf("a name became an element: %d found", len(scripts))
		}
		if options := texts(page, "option"); len(options) > 0 && (!slices.Contains(options, hostileSite) || !slices.Contains(options, hostileSystem)) {
			t.Errorf("the explorer offers %q", options)
		}
	}
}

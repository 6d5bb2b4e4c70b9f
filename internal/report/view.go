package report

import (
	"cmp"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// view is the results joined up for presenting.
type view struct {
	*Results
	sites     []*siteView // in the study's order
	variables []icu.Variable
	pens      map[string]chart.Pen
	stems     map[string]string // of the systems
}

// siteView is one site with its systems.
type siteView struct {
	*Site
	study   *study.Science
	id      int
	stem    string
	systems []*entry // in the study's order
	ranked  []*entry // from the lowest burden
	leader  *entry   // nil if no burden is known
}

// entry is one system at one site.
type entry struct {
	*eval.System
	SystemNotes
	card     system.Card
	id       int
	stem     string // names the site too
	pen      chart.Pen
	inUse    []float64 // the thresholds that the study names
	inSample bool
}

func newView(results *Results) *view {
	systemNames := mapped(results.Systems, func(card system.Card) string { return card.Name })
	v := &view{Results: results, variables: results.Study.AllVariables(), pens: pensFor(systemNames), stems: FileNames(systemNames)}
	siteStems := FileNames(mapped(results.Sites, func(site Site) string { return site.Name }))
	for i := range results.Sites {
		site := &siteView{Site: &results.Sites[i], study: &results.Study, id: i, stem: siteStems[results.Sites[i].Name]}
		for id, card := range results.Systems {
			if site.Figures != nil && site.Figures.System(card.Name) != nil {
				site.systems = append(site.systems, v.newEntry(site, id))
			}
		}
		site.ranked = slices.Clone(site.systems)
		slices.SortStableFunc(site.ranked, func(a, b *entry) int { return cmp.Compare(a.Rank, b.Rank) })
		if site.Figures != nil {
			site.leader = site.system(site.Figures.Best)
		}
		v.sites = append(v.sites, site)
	}
	return v
}

func (v *view) newEntry(site *siteView, id int) *entry {
	card := v.Systems[id]
	e := &entry{
		System: site.Figures.System(card.Name), SystemNotes: site.Notes[card.Name], card: card,
		id: id, stem: site.stem + "." + v.stems[card.Name], pen: v.pens[card.Name],
	}
	e.inSample = e.SeenStays > 0
	for _, spec := range v.Study.Systems {
		if spec.Name == card.Name {
			e.inUse = spec.Thresholds
			e.inSample = e.inSample || site.Judged == InSample && card.Learned && spec.Use != ""
		}
	}
	return e
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// hospitals is the sites without the pooled one.
func (v *view) hospitals() []*siteView {
	return filtered(v.sites, func(s *siteView) bool { return !s.Pooled })
}

// externalFirst puts the sites that took no part in training first: they are the fairest test.
func (v *view) externalFirst() []*siteView {
	return slices.Concat(filtered(v.sites, func(s *siteView) bool { return s.Judged == External }),
		filtered(v.sites, func(s *siteView) bool { return s.Judged != External }))
}

// variable finds a variable by name. An outside score, or a saved model's own variable, stands for itself.
func (v *view) variable(name string) icu.Variable {
	if variable, ok := icu.Find(v.variables, name); ok {
		return variable
	}
	return icu.Variable{Name: name, Label: name}
}

func (s *siteView) system(name string) *entry {
	return first(s.systems, func(e *entry) bool { return e.Name == name })
}

func first(entries []*entry, test func(*entry) bool) *entry {
	if i := slices.IndexFunc(entries, test); i >= 0 {
		return entries[i]
	}
	return nil
}

// candidates is the ranked systems without the baselines.
func (s *siteView) candidates() []*entry {
	return filtered(s.ranked, func(e *entry) bool { return !e.Baseline })
}

// canRank reports whether burdens can be compared, which takes stays of both outcomes.
func (s *siteView) canRank() bool { return len(s.ranked) > 0 && s.ranked[0].Rank > 0 }

func (s *siteView) hasCases() bool { return s.Figures != nil && s.Figures.Septic > 0 }

// shiftsPerDay makes a shift 12 h long.
const shiftsPerDay = 2

// perShift turns alerts per patient-day into alerts per shift on the study's unit.
func (s *siteView) perShift(alertsPerDay eval.Estimate) eval.Estimate {
	return scaled(alertsPerDay, float64(s.study.Beds)/shiftsPerDay)
}

// target is the timely detection at which burdens are compared, in words.
func target(science *study.Science) string {
	return asReading.text(eval.Number(100*science.Target)) + "%"
}

// judgedOn says, in a few words, which stays the site's figures come from.
func (s *siteView) judgedOn() string {
	switch {
	case s.Judged == HeldOut:
		return "patients kept from training"
	case s.Judged == OutOfFold:
		return "cross-validated by patient"
	case s.Judged == OtherSites:
		return "judged by models from the other sites"
	case s.Judged == InSample:
		return "in-sample: the training stays themselves"
	case len(s.study.Train) > 0:
		return "external: no part in training"
	}
	return "all included stays"
}

// size says how many stays were judged.
func (s *siteView) size() string {
	if s.Figures == nil {
		return "no judged stays"
	}
	return counted(s.Figures.Stays, "stay") + ", " + count(s.Figures.Septic) + " with " + s.study.Outcome
}

// obstacle says what cannot be computed at a site whose systems cannot be ranked.
func (s *siteView) obstacle() string {
	switch {
	case s.Figures == nil || s.Figures.Stays == 0:
		return "Too few stays were left to judge, so no figure can be computed."
	case s.Figures.Septic == 0:
		return "No judged stay has " + s.study.Outcome + ", so detection, lead time, accuracy and the ranking of systems cannot be computed. " +
			"The number of alerts can."
	case s.Figures.Septic == s.Figures.Stays:
		return "Every judged stay has " + s.study.Outcome + ", so false alerts and the ranking of systems cannot be computed. Detection can."
	case float64(s.Figures.AlwaysOn.TimelyDetection.Value) < s.study.Target:
		return "Not even screening everyone catches " + target(s.study) + " of cases in time, so the systems cannot be ranked at that target. " +
			"Either the snooze is longer than the window, or many onsets come too early or too late in the record for any alert."
	}
	return "The judged stays are too few for false alerts at the target to be computed, so the systems cannot be ranked."
}

func (s *siteView) obstacleNotice() page.Block {
	return page.Notice{Tone: page.Caution, Text: page.Textf("%s", s.obstacle())}
}

// perSite gives each site a tab. A site without blocks has none.
func (v *view) perSite(blocks func(*siteView) []page.Block) page.Tabs {
	tabs := page.Tabs{Set: "site"}
	for _, site := range v.externalFirst() {
		if content := blocks(site); len(content) > 0 {
			tabs.Panes = append(tabs.Panes, page.Pane{ID: site.id, Label: page.Textf("%s", site.Name), Blocks: content})
		}
	}
	return tabs
}

// perJudgedSite is perSite for figures of judged stays. It says so where a site does not allow them.
func (v *view) perJudgedSite(allows func(*siteView) bool, blocks func(*siteView) []page.Block) page.Tabs {
	return v.perSite(func(s *siteView) []page.Block {
		if !allows(s) {
			return []page.Block{s.obstacleNotice()}
		}
		return blocks(s)
	})
}

func (s *siteView) hasFigures() bool { return len(s.systems) > 0 }

// perSystem gives each system a tab. A system without blocks has none.
func perSystem(entries []*entry, blocks func(*entry) []page.Block) page.Tabs {
	tabs := page.Tabs{Set: "system"}
	for _, e := range entries {
		if content := blocks(e); len(content) > 0 {
			label := page.Textf("%s%s", page.Swatch(e.pen), e.label())
			tabs.Panes = append(tabs.Panes, page.Pane{ID: e.id, Label: label, Blocks: content})
		}
	}
	return tabs
}

// The caveats that follow a system's name.
const (
	tagInSample  = "in-sample"
	tagOverlap   = "may be in-sample"
	tagClock     = "reads the clock"
	tagHindsight = "hindsight"
)

func (e *entry) tags() []string {
	var tags []string
	if e.inSample {
		tags = append(tags, tagInSample)
	} else if e.OverlapUnknown {
		tags = append(tags, tagOverlap)
	}
	if e.card.ReadsClock {
		tags = append(tags, tagClock)
	}
	return tags
}

// label names the system in a figure, which must make sense on its own.
func (e *entry) label() string {
	if e.inSample {
		return e.Name + " (" + tagInSample + ")"
	}
	return e.Name
}

// spoken names the system in a sentence.
func (e *entry) spoken() string {
	switch e.Name {
	case eval.NEWS2:
		return "NEWS2"
	case eval.Timetable:
		return "a timetable"
	case eval.AlwaysOn:
		return "screening everyone"
	case eval.Random:
		return "random alerts"
	}
	return e.Name
}

func (e *entry) nameCell() page.Cell { return page.Cell{Text: e.Name, Pen: &e.pen, Tags: e.tags()} }

// rowClass styles the system's row in a table.
func (s *siteView) rowClass(e *entry) string {
	switch {
	case e == s.leader:
		return "marked"
	case e.Baseline:
		return "faint"
	}
	return ""
}

// systemTable has a row for each of the systems, which cells fills after the name.
// Like any figure or table, it is named KIND_SITE, with no _ in KIND, so that no two can clash.
func (s *siteView) systemTable(name, title string, entries []*entry, columns []string, cells func(*entry) []page.Cell) *page.Table {
	table := &page.Table{Name: name + "_" + s.stem, Title: title, Columns: page.Titles(append([]string{"System"}, columns...)...)}
	for _, e := range entries {
		table.Add(append([]page.Cell{e.nameCell()}, cells(e)...)...).Class = s.rowClass(e)
	}
	return table
}

func (e *entry) isFrozenAt(p *eval.Point) bool {
	return e.Frozen != nil && !p.Closing && float64(p.Threshold) == e.Frozen.Threshold.Value
}

func (e *entry) isInUse(p *eval.Point) bool { return slices.Contains(e.inUse, float64(p.Threshold)) }

// setHere reports whether the system's frozen threshold was chosen on the stays that judge it here.
func (s *siteView) setHere(e *entry) bool {
	if e.Frozen == nil || e.Frozen.Basis == eval.Named || e.Frozen.Basis == eval.Saved {
		return false
	}
	return e.Frozen.Site == s.Name || s.Trains || s.Pooled
}

// frozenOrigin says where the system's frozen threshold came from.
func (s *siteView) frozenOrigin(e *entry) string {
	switch {
	case e.Frozen.Basis == eval.Named:
		return "in use today"
	case e.Frozen.Basis == eval.Saved:
		return "saved with the model"
	case s.setHere(e):
		return "set here, with " + tagHindsight
	}
	return "set at " + siteWords(e.Frozen.Site)
}

// siteWords names a site after "at".
func siteWords(site string) string {
	if site == study.PooledSite {
		return "the training sites"
	}
	return site
}

package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

const (
	seismometerEvents = "events"
	settingsRole      = "settings"
	maxSettingsBytes  = 1 << 20
)

// Offer is the score that an export puts forward itself, with the thresholds in use.
type Offer struct {
	Column     string
	Thresholds []float64
}

// seismometerSettings is what config.yml, usage_config.yml and metadata.json say between them.
type seismometerSettings struct {
	Paths struct {
		Usage       string `yaml:"usage_config"`
		Folder      string `yaml:"data_dir"`
		Predictions string `yaml:"prediction_path"`
		Events      string `yaml:"event_path"`
		Metadata    string `yaml:"metadata_path"`
	} `yaml:"other_info"`
	Usage struct {
		Entity  string                             `yaml:"entity_id"`
		Context string                             `yaml:"context_id"`
		Time    string                             `yaml:"predict_time"`
		Output  string                             `yaml:"primary_output"`
		Target  string                             `yaml:"primary_target"`
		Table   struct{ Type, Time, Value string } `yaml:"event_table"`
		Events  []struct {
			Source sources `yaml:"source"`
			Name   string  `yaml:"display_name"`
		} `yaml:"events"`
	} `yaml:"data_usage"`
	Thresholds []float64 `yaml:"thresholds"`
}

// sources is one event type, or a list of them.
type sources []string

func (s *sources) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*s = sources{node.Value}
		return nil
	}
	return node.Decode((*[]string)(s))
}

func claimsSeismometer(files []File) bool {
	return slices.ContainsFunc(files, func(f File) bool { return path.Base(f.Name) == "usage_config.yml" }) ||
		slices.ContainsFunc(files, func(f File) bool { return f.Name == "config.yml" }) && len(tablesNamed(files, "predictions")) > 0
}

// locate finds a file that the settings name: where they say, or else anywhere in the folder.
func (s *surveyor) locate(folder, name string) []File {
	return firstKind(s.files,
		func(file string) bool { return file == path.Join(folder, name) },
		func(file string) bool { return path.Base(file) == path.Base(name) })
}

func (s *surveyor) readSettings(files []File, into *seismometerSettings) error {
	if len(files) == 0 {
		return nil
	}
	place := fault.Place{File: pathOf(s.site.Data, files[0])}
	if files[0].Size > maxSettingsBytes {
		return place.Errorf("the file is too large to be seismometer's settings")
	}
	contents, err := s.storage.ReadAll(s.ctx, s.site.Data, files[:1])
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(contents[0], into); err != nil { // JSON is YAML too
		return place.Errorf("%v. Correct the file", err)
	}
	s.source.Parts = append(s.source.Parts, Part{Role: settingsRole, Data: s.site.Data, Files: files[:1]})
	return nil
}

func surveySeismometer(s *surveyor) error {
	if s.lone {
		return fault.Place{File: s.site.Data}.Errorf("a seismometer export is several files. Point `data:` at the folder that holds config.yml and the data")
	}
	var settings seismometerSettings
	paths, usage := &settings.Paths, &settings.Usage
	if err := s.readSettings(s.locate("", "config.yml"), &settings); err != nil {
		return err
	}
	if err := cmp.Or(
		s.readSettings(s.locate("", cmp.Or(paths.Usage, "usage_config.yml")), &settings),
		s.readSettings(s.locate(paths.Folder, cmp.Or(paths.Metadata, "metadata.json")), &settings),
	); err != nil {
		return err
	}
	table := func(name string, usual ...string) []File {
		if name == "" {
			return tablesNamed(s.files, usual...)
		}
		return s.locate(paths.Folder, name)
	}
	events := table(paths.Events, "events")
	if err := s.takeData(table(paths.Predictions, "predictions", "scores"), "predictions table"); err != nil {
		return err
	}
	if len(events) == 0 && (paths.Events != "" || !s.source.Request.Unlabelled) && !s.source.has(staysRole) {
		return fault.Place{File: s.site.Data}.Errorf("the events table %s is not in this folder. Put it here, since it holds the onsets", printable(cmp.Or(paths.Events, "events.parquet")))
	}
	ids := map[string]string{"patient": cmp.Or(usage.Entity, "Id"), "time": cmp.Or(usage.Time, "Time")}
	if usage.Context != "" {
		ids["stay"] = usage.Context
	}
	maps.Copy(ids, s.site.Columns)
	s.site.Columns = ids
	s.source.Offer = &Offer{cmp.Or(usage.Output, "Score"), settings.Thresholds}
	if s.take(seismometerEvents, events); len(events) > 0 {
		s.source.Parts[len(s.source.Parts)-1].Columns = map[string]string{
			"patient": ids["patient"], "variable": cmp.Or(usage.Table.Type, "Type"), "time": cmp.Or(usage.Table.Time, "EventTime"),
		}
		s.site.Columns["value"] = cmp.Or(usage.Table.Value, "Value")
		if len(s.site.OnsetCodes) == 0 {
			s.site.OnsetCodes = settings.targetTypes()
		}
	}
	return nil
}

// targetTypes lists the event types that are the outcome.
func (s *seismometerSettings) targetTypes() []string {
	target := cmp.Or(s.Usage.Target, "Target")
	for _, event := range s.Usage.Events {
		if event.Name == target && len(event.Source) > 0 {
			return event.Source
		}
	}
	return []string{target}
}

func splitSeismometer(s *splitter) error {
	names := roleNames{"stay": nil, "unit": nil}
	if err := s.readData(s.source.part(dataRole), names, nil); err != nil {
		return err
	}
	include(&s.quality.Notes, s.source.Offer.note())
	// Event times are taken as they are: seismometer's window and offset only shift its own labels.
	return s.eachTable(s.source.part(seismometerEvents), names, func(table *tabular.Table, h *header) error {
		k, kind, time, flag := s.dataKeys(h), h.need("variable"), h.need("time"), h.find("value")
		if h.err != nil {
			return h.err
		}
		byStay, byPatient := &stayList{hasOnset: true}, &stayList{hasOnset: true, byPatient: true}
		s.pending = append(s.pending, byStay, byPatient)
		types := map[string]bool{}
		err := table.Each(s.ctx, []int{k.key, k.patient, kind, time, flag}, func(b *tabular.Batch) error {
			for row := range b.Rows {
				name := string(b.Text(row, kind))
				types[name] = true
				// A left join gives those without the event a row with neither time nor value.
				if !s.isOnsetCode(name) || deniesOnset(b, row, flag) || flag >= 0 && len(b.Text(row, flag))+len(b.Text(row, time)) == 0 {
					continue
				}
				list, owner := byStay, k
				if k.byPatient || len(b.Text(row, k.key)) == 0 {
					list, owner = byPatient, keys{key: k.patient}
				}
				entry, err := s.readOnset(b, row, owner, time)
				if list.entries = append(list.entries, entry); err != nil {
					return err
				}
			}
			return nil
		})
		if known := slices.Sorted(maps.Keys(types)); err == nil && len(known) > 0 && !slices.ContainsFunc(known, s.isOnsetCode) {
			return h.place.Errorf("no event is of the type %s. Did you mean %q? Correct primary_target, or set `onset_codes:`", s.site.OnsetCodes[0], fault.Nearest(s.site.OnsetCodes[0], known))
		}
		return err
	})
}

func (s *splitter) readOnset(b *tabular.Batch, row int, k keys, time int) (entry listed, err error) {
	if entry.id, err = k.id(b, row); err != nil {
		return entry, err
	}
	if entry.onset, err = s.readMoment(b, row, time, &s.daytimes.onsets); err != nil {
		return entry, err
	}
	if entry.onset.Axis == cell.NoTime {
		return entry, b.Place(row, time).Errorf("the onset has no time. Fill it in, or remove the row")
	}
	return entry, nil
}

// note tells how to judge the score. Seismometer divides one that seems to be in percent by 100;
// forewarn leaves every score as it is.
func (o *Offer) note() string {
	note := "The export's own score is the column " + o.Column
	if len(o.Thresholds) > 0 {
		note += ", and its thresholds are " + strings.Trim(fmt.Sprint(o.Thresholds), "[]")
	}
	return note + ". It is read on the scale that it was written in."
}

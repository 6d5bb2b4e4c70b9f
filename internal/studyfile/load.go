// Package studyfile turns a study file, or a list of paths, into a complete and checked study.
package studyfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// IsStudyFile tells a study file from data, by its name.
func IsStudyFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// FromArguments reads the one study file that the arguments name, or else takes each as a site's data.
func FromArguments(arguments []string) (*study.Study, error) {
	if !slices.ContainsFunc(arguments, IsStudyFile) {
		return FromData(arguments)
	}
	if len(arguments) > 1 {
		return nil, fault.Inputf("give either one study file or only data paths")
	}
	return Load(arguments[0])
}

// Load reads a study file.
func Load(name string) (*study.Study, error) {
	text, err := os.ReadFile(name)
	if pathError := new(fs.PathError); errors.As(err, &pathError) {
		return nil, fault.Place{File: name}.Errorf("cannot read the study file: %v", pathError.Err)
	}
	return Parse(name, text)
}

// Parse reads the text of the named study file.
func Parse(name string, text []byte) (*study.Study, error) {
	root, err := parseDocument(name, text)
	if err != nil {
		return nil, err
	}
	file := source{name: name, root: root}
	expandBareSystems(child(root, "systems"))
	if err := file.checkKeys(root, reflect.TypeFor[study.Study]()); err != nil {
		return nil, err
	}
	s := study.Default()
	s.Name = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	if err := root.Decode(&s); err != nil {
		return nil, yamlFault(name, err)
	}
	if child(root, "snooze") == nil {
		s.Snooze = s.Window
	}
	if err := complete(&s, filepath.Dir(name)); err != nil {
		return nil, err
	}
	return &s, file.validate(&s)
}

// FromData is the default study of some data: a site for each path, of which the first trains.
func FromData(locations []string) (*study.Study, error) {
	s := study.Default()
	for _, location := range locations {
		s.Sites = append(s.Sites, study.Site{Data: location})
	}
	nameSites(s.Sites)
	s.Train = []string{s.Sites[0].Name}
	if err := complete(&s, "."); err != nil {
		return nil, err
	}
	return &s, source{}.validate(&s)
}

// complete fills in what a study leaves out, and makes its paths absolute.
func complete(s *study.Study, folder string) error {
	if len(s.Systems) == 0 {
		s.Systems, s.HasDefaultSystems = system.Defaults(len(s.Train) > 0), true
	}
	nameSites(s.Sites)
	var locations []*string
	for i := range s.Sites {
		// The paths of a site with its own worker are that machine's.
		if s.Sites[i].TaskQueue == "" {
			locations = append(locations, s.Sites[i].Locations()...)
		}
	}
	for i := range s.Systems {
		spec := &s.Systems[i]
		if spec.Name == "" && spec.Model != "" {
			spec.Name = stem(spec.Model)
		}
		spec.Name = cmp.Or(spec.Name, spec.Use, spec.Column)
		if spec.Use == "" && spec.Column == "" && spec.Model == "" && spec.Rule == nil {
			spec.Use = spec.Name
		}
		locations = append(locations, &spec.Model)
	}
	for _, location := range locations {
		var err error
		if *location, err = Resolve(folder, *location); err != nil {
			return err
		}
	}
	for _, baseline := range system.Baselines() {
		if !slices.ContainsFunc(s.Systems, func(spec study.System) bool { return spec.Name == baseline.Name }) {
			s.Systems = append(s.Systems, baseline)
		}
	}
	return nil
}

// SavedModel is the system that a model file holds, named after the file.
func SavedModel(location string) (spec study.System, err error) {
	spec.Name = stem(location)
	spec.Model, err = Resolve(".", location)
	return spec, err
}

// Resolve makes a path absolute, starting from folder. It leaves a URL and "" as they are.
func Resolve(folder, location string) (string, error) {
	if location == "" || strings.Contains(location, "://") {
		return location, nil
	}
	if !filepath.IsAbs(location) {
		location = filepath.Join(folder, location)
	}
	return filepath.Abs(location)
}

// nameSites calls each unnamed site after its data.
func nameSites(sites []study.Site) {
	taken := func(name string) bool {
		return slices.ContainsFunc(sites, func(site study.Site) bool { return site.Name == name })
	}
	for i := range sites {
		if sites[i].Name != "" {
			continue
		}
		base := cmp.Or(stem(sites[i].Data), "site")
		name := base
		for n := 2; taken(name) || name == study.PooledSite; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		sites[i].Name = name
	}
}

// stem is the last part of a location, without the endings that say its format.
func stem(location string) string {
	name := path.Base(filepath.ToSlash(location))
	endings := []string{".gz", ".tgz", ".tar", ".zip", ".csv", ".tsv", ".psv", ".parquet", ".json"}
	for slices.Contains(endings, strings.ToLower(path.Ext(name))) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.Trim(name, "./")
}

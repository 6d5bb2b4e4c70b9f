package studyfile

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/forewarn/forewarn/internal/fault"
)

// source is where a study came from, for saying where a mistake is. The zero source is no file.
type source struct {
	name string
	root *yaml.Node
}

// at is the place of the value that the keys and list positions lead to, or of its nearest parent.
func (s source) at(steps ...any) fault.Place {
	place, node := fault.Place{File: s.name}, s.root
	for _, step := range steps {
		if key, isKey := step.(string); isKey {
			node = child(node, key)
		} else if i, _ := step.(int); node != nil && i < len(node.Content) {
			node = node.Content[i]
		} else {
			node = nil
		}
		if node != nil {
			place.Line = node.Line
		}
	}
	return place
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func parseDocument(name string, text []byte) (*yaml.Node, error) {
	var document, next yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, fault.Place{File: name}.Errorf("the study file is empty. List the sites, as in `sites: [{name: A, data: my-folder}]`")
	} else if err != nil {
		return nil, yamlFault(name, err)
	}
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].Tag != "!!null") {
		return nil, fault.Place{File: name, Line: next.Line}.Errorf("a second document begins here. Keep one study in a file")
	}
	// Decoding refuses aliases that contain themselves or multiply without bound.
	if err := document.Decode(new(any)); err != nil {
		return nil, yamlFault(name, err)
	}
	return document.Content[0], nil
}

var yamlMessage = regexp.MustCompile(`line (\d+): (.*)`)

func yamlFault(name string, err error) error {
	match := yamlMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return fault.Place{File: name}.Errorf("%v", err)
	}
	line, _ := strconv.Atoi(match[1])
	return fault.Place{File: name, Line: line}.Errorf("%s. Correct the YAML there", match[2])
}

// expandBareSystems reads `- news2` as `- {use: news2}`.
func expandBareSystems(systems *yaml.Node) {
	if systems == nil || systems.Kind != yaml.SequenceNode {
		return
	}
	for i, entry := range systems.Content {
		if entry.Kind == yaml.ScalarNode {
			use := &yaml.Node{Kind: yaml.ScalarNode, Value: "use", Line: entry.Line}
			systems.Content[i] = &yaml.Node{Kind: yaml.MappingNode, Line: entry.Line, Content: []*yaml.Node{use, entry}}
		}
	}
}

// checkKeys finds the first key that the type lacks, or value of the wrong shape. It also lets
// one value stand for a list of one.
func (s source) checkKeys(node *yaml.Node, t reflect.Type) error {
	if t.Kind() == reflect.Pointer {
		return s.checkKeys(node, t.Elem())
	}
	if node.Kind == yaml.AliasNode {
		return s.checkKeys(node.Alias, t)
	}
	readsItself := reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]())
	switch {
	case node.Tag == "!!null":
		return nil
	case node.Kind == yaml.MappingNode && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map):
		return s.checkMapping(node, t)
	case readsItself:
		return nil
	case t.Kind() == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			only := *node
			*node = yaml.Node{Kind: yaml.SequenceNode, Line: only.Line, Content: []*yaml.Node{&only}}
		}
		for _, entry := range node.Content {
			if err := s.checkKeys(entry, t.Elem()); err != nil {
				return err
			}
		}
		return nil
	}
	return s.checkScalar(node, t)
}

func (s source) checkMapping(node *yaml.Node, t reflect.Type) error {
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		var valueType reflect.Type
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			valueType = reflect.SliceOf(t)
		case key.Tag == "!!merge":
			valueType = t
		case t.Kind() == reflect.Map:
			valueType = t.Elem()
		default:
			known := keysOf(t)
			if valueType = known[key.Value]; valueType == nil {
				nearest := fault.Nearest(key.Value, slices.Sorted(maps.Keys(known)))
				return fault.Place{File: s.name, Line: key.Line}.Errorf("unknown key %q. Did you mean %q?", key.Value, nearest)
			}
		}
		if err := s.checkKeys(value, valueType); err != nil {
			return err
		}
	}
	return nil
}

func (s source) checkScalar(node *yaml.Node, t reflect.Type) error {
	value := reflect.New(t)
	fits := node.Decode(value.Interface()) == nil
	wanted := "keys with values, as in {key: value}"
	switch zero := value.Elem(); {
	case t == reflect.TypeFor[time.Duration]():
		wanted = "a length of time, such as 90s, 10m or 2h"
		if node.Value == "0" {
			node.Tag, node.Value, fits = "!!str", "0s", true
		}
	case zero.CanInt(), zero.CanUint():
		wanted, fits = "a whole number", fits && node.Tag != "!!float"
	case zero.CanFloat():
		wanted, fits = "a number", fits && zero.Float()-zero.Float() == 0
	case t.Kind() == reflect.Bool:
		wanted = "true or false"
	case t.Kind() == reflect.String:
		wanted = "one name or path"
	}
	if fits {
		return nil
	}
	found := strconv.Quote(node.Value)
	if node.Kind != yaml.ScalarNode {
		found = "a list or mapping"
	}
	return fault.Place{File: s.name, Line: node.Line}.Errorf("found %s. Write %s here", found, wanted)
}

func keysOf(t reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range t.Fields() {
		switch name, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case option == "inline":
			maps.Copy(keys, keysOf(field.Type))
		case name != "" && name != "-":
			keys[name] = field.Type
		}
	}
	return keys
}

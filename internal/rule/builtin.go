package rule

import (
	_ "embed"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed builtin.yaml
var builtinText []byte

var builtins = sync.OnceValue(func() map[string]*Rule {
	var rules map[string]*Rule
	if err := yaml.Unmarshal(builtinText, &rules); err != nil {
		panic(err)
	}
	return rules
})

// Builtin returns the rule of that name in builtin.yaml, or nil. Do not change it.
func Builtin(name string) *Rule { return builtins()[name] }

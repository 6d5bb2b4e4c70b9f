// Package units converts a variable's values into the unit that forewarn computes in.
package units

import (
	"fmt"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/icu"
)

// Unit is one way to express a variable. The zero Unit is the variable's own.
type Unit struct {
	Name    string
	convert func(float64) float64
}

// IsOwn reports whether converting only rounds.
func (u Unit) IsOwn() bool { return u.convert == nil }

// Convert gives the value in the variable's own unit, to six decimals.
func (u Unit) Convert(value float64) float64 {
	if u.convert != nil {
		value = u.convert(value)
	}
	return icu.Round(value) + 0 // −0 is 0
}

// MaxOthers is the most units that a variable has beside its own.
const MaxOthers = 3

// Scale is what is known of a variable's units.
type Scale struct {
	own       string  // spellings of the variable's own unit
	low, high float64 // most values of any hospital lie in here; both 0 if that tells nothing
	Others    []Unit
}

// Typical reports whether the value is an everyday one in the variable's own unit.
func (s *Scale) Typical(value float64) bool { return value >= s.low && value <= s.high }

// Telling reports whether typical values tell the variable's units apart.
func (s *Scale) Telling() bool { return s.high > 0 }

func times(name string, factor float64) Unit {
	return Unit{name, func(v float64) float64 { return v * factor }}
}

func over(name string, divisor float64) Unit {
	return Unit{name, func(v float64) float64 { return v / divisor }}
}

const (
	rate       = "/min 1/min bpm beats/min breaths/min insp/min permin perminute beatsperminute breathsperminute /minute min-1 br/min rpm"
	percent    = "% percent pct"
	pressure   = "mmHg torr"
	monovalent = "mmol/L mEq/L mM"
	enzyme     = "IU/L U/L units/L"
	cellCount  = "10^3/uL 10^9/L K/uL K/mm3 10^3/mm3 /nL thou/uL 1000/uL G/L K/mcL 10^3/mcL K/cumm"
)

var (
	kilopascal   = []Unit{times("kPa", 7.50062)}
	fraction     = []Unit{times("fraction", 100), times("L/L", 100)}
	bilirubin    = []Unit{over("umol/L", 17.104)}
	microkatal   = []Unit{times("ukat/L", 60)}
	cellsPerUnit = []Unit{over("/uL", 1000), over("cells/uL", 1000), over("/mm3", 1000)}
)

// Factors between mass and amount are molar masses.
var scales = map[string]*Scale{
	"HR":    {own: rate},
	"Resp":  {own: rate},
	"O2Sat": {percent, 70, 100, fraction},
	"SaO2":  {percent, 40, 100, fraction},
	"Hct":   {percent, 15, 60, fraction},
	"Temp": {"degC C Cel celsius centigrade", 32, 42, []Unit{
		{"degF", func(v float64) float64 { return (v - 32) / 1.8 }}, {"K", func(v float64) float64 { return v - 273.15 }},
	}},
	"SBP":              {pressure, 60, 220, kilopascal},
	"MAP":              {pressure, 40, 160, kilopascal},
	"DBP":              {pressure, 25, 130, kilopascal},
	"EtCO2":            {pressure, 15, 80, kilopascal},
	"PaCO2":            {pressure, 18, 100, kilopascal},
	"BaseExcess":       {own: monovalent},
	"HCO3":             {own: monovalent},
	"Chloride":         {own: monovalent},
	"Potassium":        {own: monovalent},
	"FiO2":             {"fraction ratio 1", 0.21, 1, []Unit{over("percent", 100)}},
	"pH":               {own: "pH units"},
	"AST":              {enzyme, 8, 5000, microkatal},
	"Alkalinephos":     {enzyme, 20, 2000, microkatal},
	"BUN":              {own: "mg/dL", Others: []Unit{times("mmol/L", 2.801)}},
	"Calcium":          {"mg/dL", 6, 13, []Unit{times("mmol/L", 4.008), times("mEq/L", 2.004)}},
	"Creatinine":       {"mg/dL", 0.2, 15, []Unit{over("umol/L", 88.42)}},
	"Bilirubin_direct": {own: "mg/dL", Others: bilirubin},
	"Bilirubin_total":  {"mg/dL", 0.1, 5, bilirubin},
	"Glucose":          {"mg/dL", 40, 600, []Unit{times("mmol/L", 18.016), times("g/L", 100)}},
	"Lactate":          {monovalent, 0.3, 8, []Unit{over("mg/dL", 9.008)}},
	"Magnesium":        {"mg/dL", 1.2, 4, []Unit{times("mmol/L", 2.431), times("mEq/L", 1.2155)}},
	"Phosphate":        {"mg/dL", 1.7, 9, []Unit{times("mmol/L", 3.097)}},
	"TroponinI":        {own: "ng/mL ug/L", Others: []Unit{over("ng/L", 1000), over("pg/mL", 1000)}},
	"Hgb":              {"g/dL", 5, 20, []Unit{over("g/L", 10), times("mmol/L", 1.611)}},
	"PTT":              {own: "s sec secs second seconds"},
	"WBC":              {cellCount, 0.5, 60, cellsPerUnit},
	"Platelets":        {cellCount, 10, 1000, cellsPerUnit},
	"Fibrinogen":       {"mg/dL", 50, 1200, []Unit{times("g/L", 100)}},
	"Age":              {own: "years year y yr yrs a", Others: []Unit{over("months", 12), over("days", 365.2425)}},
	"HospAdmTime":      {own: "h hr hrs hour hours"},
	"ICULOS":           {own: "h hr hrs hour hours"},
	"GCS":              {own: "points score"},
	"OnOxygen":         {Others: []Unit{{"L/min", flowing}}},
}

func flowing(litres float64) float64 {
	if litres > 0 {
		return 1
	}
	return litres
}

// Of returns what is known of a variable's units.
func Of(variable icu.Variable) *Scale {
	if scale, known := scales[variable.Name]; known {
		return scale
	}
	return &Scale{}
}

// IsUnstated reports whether a unit's cell says that there is none.
func IsUnstated(unit string) bool {
	return slices.Contains([]string{"", "unk", "unknown", "none", "nounits", "na", "n/a", "null", "nan"}, plain(unit))
}

// Find looks up a unit of the variable, however it is spelt. No unit means the variable's own.
func Find(variable icu.Variable, unit string) (Unit, error) {
	scale, wanted := Of(variable), plain(unit)
	same := func(name string) bool { return plain(name) == wanted }
	if same(variable.Unit) || slices.ContainsFunc(strings.Fields(scale.own), same) || IsUnstated(unit) {
		return Unit{}, nil
	}
	known := []string{variable.Unit}
	for _, other := range scale.Others {
		if same(other.Name) {
			return other, nil
		}
		known = append(known, other.Name)
	}
	if variable.Kind == icu.Own && variable.Unit == "" {
		return Unit{}, nil
	}
	return Unit{}, fmt.Errorf("unknown unit %q for %s (known: %s). Give the values' unit, as in `variables: {%s: {unit: %q}}`",
		unit, variable.Name, strings.Trim(strings.Join(known, ", "), ", "), variable.Name, known[len(known)-1])
}

var (
	// The two lone bytes are µ and ° as Windows saves them.
	symbols = strings.NewReplacer("µ", "u", "μ", "u", "\xb5", "u", "°", "", "º", "", "\xb0", "", "³", "3", "⁹", "9", "℃", "c", "℉", "f", "×", "",
		" ", "", "_", "", "^", "", "*", "", ".", "", "[", "", "]", "", "(", "", ")", "", "{", "", "}", "")
	words = strings.NewReplacer("degrees", "", "degree", "", "deg", "", "fahrenheit", "f", "kelvin", "k", "percent", "%", "pct", "%", "x10e", "10", "x10", "10", "10e", "10")
)

func plain(unit string) string { return words.Replace(strings.ToLower(symbols.Replace(unit))) }

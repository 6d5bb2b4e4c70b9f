package icu

import "math"

// BuiltinGroupings names the first entries of Stay.Groups. A study's own subgroupings follow them.
var BuiltinGroupings = []string{"age", "sex", "unit"}

// AgeBands lists the values of the age grouping from young to old.
var AgeBands = []string{"under 45", "45 to 64", "65 to 79", "80 and over"}

// Group fills in each stay's built-in groups from its first recorded demographics, where the
// reader left them empty, and pads Groups to the given number of groupings.
func (c *Cohort) Group(groupings int) {
	age, gender, medical, surgical := c.Column("Age"), c.Column("Gender"), c.Column("Unit1"), c.Column("Unit2")
	for i := range c.Stays {
		stay := &c.Stays[i]
		groups := make([]string, groupings)
		copy(groups, stay.Groups)
		derived := [...]string{
			ageBand(First(stay, age)),
			sex(First(stay, gender)),
			unit(First(stay, medical), First(stay, surgical)),
		}
		for g, value := range derived {
			if groups[g] == "" {
				groups[g] = value
			}
		}
		stay.Groups = groups
	}
}

// First is the stay's first recorded value in a column, or NaN.
func First(stay *Stay, column []float64) float64 {
	for _, value := range Of(stay, column) {
		if !math.IsNaN(value) {
			return value
		}
	}
	return math.NaN()
}

func ageBand(age float64) string {
	for band, end := range [...]float64{45, 65, 80, math.Inf(1)} {
		if age < end {
			return AgeBands[band]
		}
	}
	return ""
}

func sex(gender float64) string {
	switch gender {
	case 0:
		return "female"
	case 1:
		return "male"
	}
	return ""
}

func unit(medical, surgical float64) string {
	switch {
	case medical == 1:
		return "medical ICU"
	case surgical == 1:
		return "surgical ICU"
	}
	return ""
}

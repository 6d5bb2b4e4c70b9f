package eval

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
)

func staysIn(group *Group, septic bool) Number {
	if septic {
		return group.Septic
	}
	return group.NonSeptic
}

func shownIn(census Grouping, stay *icu.Stay) bool {
	at := slices.IndexFunc(census.Groups, func(g Group) bool { return g.Name == stay.Groups[0] })
	return at >= 0 && staysIn(&census.Groups[at], stay.Septic).Known()
}

func patientsWith(stays []icu.Stay, chosen func(*icu.Stay) bool) int {
	return icu.CountPatients(slices.DeleteFunc(slices.Clone(stays), func(s icu.Stay) bool { return !chosen(&s) }))
}

// A reader who knows which wards make up a unit can take the shown ones from it.
func TestNoSmallRestShowsWhereOneGroupingDividesAnother(t *testing.T) {
	shownWards := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 6))
		unitAt := int(seed % 2)
		var stays []icu.Stay
		for ward := range 7 {
			for range []int{3, 12, 20, 40}[random.IntN(4)] {
				groups := []string{fmt.Sprint(ward), fmt.Sprint(ward)}
				groups[unitAt] = fmt.Sprint(ward % 3)
				stays = append(stays, icu.Stay{Patient: fmt.Sprint(len(stays)), Groups: groups})
			}
		}
		census := Census(stays, []string{"first", "second"})
		shown := func(g int, stay *icu.Stay) bool { return shownIn(census[g], &icu.Stay{Groups: stay.Groups[g:]}) }
		rests := map[string]int{}
		for i := range stays {
			switch stay := &stays[i]; {
			case shown(1-unitAt, stay):
				shownWards++
			case shown(unitAt, stay):
				rests[stay.Groups[unitAt]]++
			default:
				rests["hidden units"]++
			}
		}
		for unit, rest := range rests {
			if rest < MinPatients {
				t.Fatalf("seed %d leaves %d patients of %s", seed, rest, unit)
			}
		}
	}
	if shownWards < 20_000 {
		t.Errorf("only %d stays are in shown wards", shownWards)
	}
}

func lumpy(random *rand.Rand, site string) (stays []icu.Stay) {
	for _, group := range []string{"", "w", "x", "y", "z"} {
		for _, septic := range []bool{false, true} {
			for k := range []int{0, 0, 1, 5, 10, 11, 14, 30, 30}[random.IntN(9)] {
				patient := fmt.Sprint(group, k-random.IntN(2)) // some come twice
				stays = append(stays, icu.Stay{Site: site, Patient: patient, Septic: septic, Groups: []string{group}})
			}
		}
	}
	return stays
}

// What a reader can work out is each shown cell and, from an outcome's total, the rest of that outcome.
func TestNoSmallCellShowsEvenBySubtraction(t *testing.T) {
	shownCells := 0
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 5))
		stays := lumpy(random, "a")
		census := Census(stays, []string{"g"})[0]
		for _, septic := range []bool{false, true} {
			anyShown := false
			for _, group := range census.Groups {
				if patientsWith(stays, func(s *icu.Stay) bool { return s.Groups[0] == group.Name }) < MinPatients {
					t.Fatalf("seed %d names the small group %q", seed, group.Name)
				}
				if staysIn(&group, septic).Known() {
					anyShown, shownCells = true, shownCells+1
					if n := patientsWith(stays, func(s *icu.Stay) bool { return s.Groups[0] == group.Name && s.Septic == septic }); n > 0 && n < MinPatients {
						t.Fatalf("seed %d shows a cell of %d", seed, n)
					}
				}
			}
			if n := patientsWith(stays, func(s *icu.Stay) bool { return s.Septic == septic && !shownIn(census, s) }); anyShown && n > 0 && n < MinPatients {
				t.Fatalf("seed %d leaves a rest of %d", seed, n)
			}
		}
		pooled := Census(slices.Concat(stays, lumpy(random, "b")), []string{"g"})[0]
		for i := range stays {
			if shownIn(pooled, &stays[i]) && !shownIn(census, &stays[i]) {
				t.Fatalf("seed %d: the pool less the other site gives a hidden cell", seed)
			}
		}
	}
	if shownCells < 1000 {
		t.Errorf("only %d cells are shown", shownCells)
	}
}

func TestSubgroupsEqualTheirOwnSitesAndKeepTheirSecrets(t *testing.T) {
	s := ward(1, 900, 0.15, 1.5)
	for i, rare := 0, 0; rare < 3; i++ {
		if s.Stays[i].Septic {
			s.Stays[i].Groups[1], rare = "rare name", rare+1
		}
	}
	_, system := alone(t, s, settings(30))
	var names []string
	for _, group := range system.Frozen.Subgroups[0].Groups {
		var own Scored
		for i := range s.Stays {
			if stay := s.Stays[i]; stay.Groups[0] == group.Name {
				copied := own.add(none, icu.Of(&stay, s.Scores)...)
				copied.Patient, copied.Septic, copied.Onset = stay.Patient, stay.Septic, stay.Onset
			}
		}
		want := must(Assess(t.Context(), own, Traits{Frozen: &system.Frozen.Frozen}, settings(30))).parts.Frozen.Point
		if group.TimelyDetection != want.TimelyDetection || group.Detection != want.Detection || group.FalseAlertsPerDay != want.FalseAlertsPerDay {
			t.Errorf("%s: got %+v, want %+v", group.Name, group, want)
		}
		names = append(names, group.Name)
	}
	sexes := system.Frozen.Subgroups[1]
	if !slices.Equal(names, icu.AgeBands) || !sexes.Withheld || len(sexes.Groups) != 2 {
		t.Fatalf("groups are %v and %+v", names, sexes)
	}
	if a, b := sexes.Groups[0], sexes.Groups[1]; a.Septic.Known() == b.Septic.Known() || a.TimelyDetection.Value.Known() == b.TimelyDetection.Value.Known() ||
		!a.FalseAlertsPerDay.HasInterval() || !b.FalseAlertsPerDay.HasInterval() {
		t.Errorf("exactly one septic cell must cover for the rare group: %+v", sexes)
	}
}

package alert

import "github.com/forewarn/forewarn/internal/icu"

// UtilityUnit is the reward of an alarm 6 h before onset. In these units every utility of the
// PhysioNet 2019 challenge is a whole number, so that sums are exact.
const UtilityUnit = 180

// FalseAlarm is the Gain of any row of a non-septic stay.
const FalseAlarm = -UtilityUnit / 20

// Gain is what a high row t earns over a silent one, in UtilityUnit.
func Gain(stay *icu.Stay, t int) int {
	switch hours := t - stay.Onset; {
	case !stay.Septic:
		return FalseAlarm
	case hours <= -6:
		return max(FalseAlarm, (hours+12)*UtilityUnit/6)
	case hours <= 3:
		reward, spared := (3-hours)*UtilityUnit/9, 2*(hours+6)*UtilityUnit/9
		return reward + spared
	}
	return 0
}

// BestGain is the most that a stay can earn. Utility is the sum of Gain over all high rows,
// divided by the sum of BestGain over all stays.
func BestGain(stay *icu.Stay) int {
	if !stay.Septic {
		return 0
	}
	best := 0
	for t := range stay.Rows {
		best += max(0, Gain(stay, t))
	}
	return best
}

package sitedata

import (
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
)

// RefuseLeakage fails if a training stay also lies under another site. It compares their digests.
func RefuseLeakage(science *study.Science, sites [][]icu.Stay) error {
	if len(sites) < 2 {
		return nil
	}
	training := map[uint64]*icu.Stay{}
	for _, stays := range sites {
		for i := range stays {
			if stays[i].Digest != 0 && science.Trains(stays[i].Site) {
				training[stays[i].Digest] = &stays[i]
			}
		}
	}
	for _, stays := range sites {
		for i := range stays {
			if twin := training[stays[i].Digest]; twin != nil && twin.Site != stays[i].Site {
				return fault.Inputf("leakage: stay %q of site %s has the same readings as stay %q of training site %s, so a model would be "+
					"judged on stays that it was trained on. Keep each stay under one site", stays[i].ID, stays[i].Site, twin.ID, twin.Site)
			}
		}
	}
	return nil
}

// RefuseEmpty fails if the exclusions left a site no stay.
func RefuseEmpty(data string, included int, x icu.Exclusions) error {
	if included > 0 {
		return nil
	}
	return fault.Place{File: data}.Errorf("no stay is left to judge: %d have under 8 rows, %d are still open, %d have an onset long after "+
		"their last row and %d one before min_onset. Supply finished stays, or lower min_onset", x.Short, x.Open, x.LateOnset, x.OnArrival)
}

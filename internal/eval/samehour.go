package eval

import "github.com/forewarn/forewarn/internal/icu"

// An hourRanking ranks the rows that lie at one hour of their stays.
type hourRanking struct {
	ranking
	steps *ladder
	// below is the doubledBelow of one kind of row, for the other kind to look itself up in.
	below []int64
	total int64
}

// sameHourAUROC gives the draws of the AUROC over pairs of rows at the same hour.
func (j *judge) sameHourAUROC() []float64 {
	hours := j.rankLabelledByHour()
	type pairCount struct{ doubledOrdered, pairs int64 }
	var all pairCount
	ofNegatives := make([]pairCount, len(j.Stays))
	for i := range j.Stays {
		stay := &j.Stays[i]
		var own pairCount
		for t, score := range icu.Of(stay, j.Scores)[:min(unlabelled(stay), len(hours))] {
			hour := &hours[t]
			level := hour.steps.level(score)
			hour.negatives[level]++
			own = pairCount{own.doubledOrdered + 2*hour.total - hour.below[level], own.pairs + hour.total}
		}
		ofNegatives[i], all = own, pairCount{all.doubledOrdered + own.doubledOrdered, all.pairs + own.pairs}
	}
	for t := range hours {
		hours[t].below, hours[t].total = doubledBelow(hours[t].negatives)
	}
	value := ratio(all.doubledOrdered, 2*all.pairs)
	influence := func(own pairCount) float64 {
		return (float64(own.doubledOrdered)/2 - value*float64(own.pairs)) / float64(all.pairs)
	}
	in := newInfluences(len(j.Stays))
	for i := range j.Stays {
		stay := &j.Stays[i]
		var own pairCount
		for t := unlabelled(stay); t < stay.Rows; t++ {
			hour := &hours[t]
			own = pairCount{own.doubledOrdered + hour.below[hour.steps.level(j.Scores[stay.Start+t])], own.pairs + hour.total}
			in.size[i] += count(hour.total > 0)
		}
		in.ofPositives[i], in.ofNegatives[i] = influence(own), influence(ofNegatives[i])
	}
	return j.areaDraws(value, in)
}

// rankLabelledByHour ends at the last hour that has a labelled row.
func (j *judge) rankLabelledByHour() []hourRanking {
	var scores [][]float64
	for i := range j.Stays {
		stay := &j.Stays[i]
		for t := unlabelled(stay); t < stay.Rows; t++ {
			for len(scores) <= t {
				scores = append(scores, nil)
			}
			scores[t] = append(scores[t], j.Scores[stay.Start+t])
		}
	}
	hours := make([]hourRanking, len(scores))
	for t := range hours {
		hour := &hours[t]
		hour.steps = newLadder(scores[t])
		hour.ranking = newRanking(hour.steps.levels())
		for _, score := range scores[t] {
			hour.positives[hour.steps.level(score)]++
		}
		hour.below, hour.total = doubledBelow(hour.positives)
	}
	return hours
}

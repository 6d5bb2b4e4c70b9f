package gbdt

import "sync/atomic"

// validation judges the margins of the rows that are kept for early stopping.
type validation struct {
	positives, negatives []uint32 // rows
}

// newValidation returns nil if early stopping is not wanted or AUROC is undefined.
func newValidation(task *Task, wanted bool) *validation {
	if !wanted {
		return nil
	}
	var byLabel [2][]uint32
	for row, valid := range task.Valid {
		if valid && task.weight(row) > 0 {
			label := bit(task.Labels[row])
			byLabel[label] = append(byLabel[label], uint32(row))
		}
	}
	if len(byLabel[0]) == 0 || len(byLabel[1]) == 0 {
		return nil
	}
	return &validation{positives: byLabel[1], negatives: byLabel[0]}
}

// auroc is unweighted, and counts a tie as half. It sorts the negatives in pieces, on all cores, and
// walks each piece beside the sorted positives.
func (v *validation) auroc(t *team, margins []float32) float64 {
	sorted := func(rows []uint32) []uint32 {
		keys := make([]uint32, len(rows))
		for i, row := range rows {
			keys[i] = orderKey(margins[row])
		}
		return radixSort(keys)
	}
	positives := sorted(v.positives)
	pieces := len(t.wake) + 1
	var halves atomic.Int64
	t.run(pieces, func(_, piece int) {
		negatives := sorted(v.negatives[len(v.negatives)*piece/pieces : len(v.negatives)*(piece+1)/pieces])
		below, notAbove, sum := 0, 0, 0
		for _, key := range positives {
			for below < len(negatives) && negatives[below] < key {
				below++
			}
			for notAbove < len(negatives) && negatives[notAbove] <= key {
				notAbove++
			}
			sum += below + notAbove
		}
		halves.Add(int64(sum))
	})
	return float64(halves.Load()) / (2 * float64(len(v.positives)) * float64(len(v.negatives)))
}

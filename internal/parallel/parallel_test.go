package parallel

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEveryStepRunsOnce(t *testing.T) {
	runs := make([]int, 1000)
	require.NoError(t, Limit(t.Context(), len(runs), 7, func(i int) error { runs[i]++; return nil }))
	require.Equal(t, slices.Repeat([]int{1}, len(runs)), runs)
}

func TestTheLowestFailureWinsThoughItComesLast(t *testing.T) {
	err := Limit(t.Context(), 100, 4, func(i int) error {
		if i == 0 {
			time.Sleep(20 * time.Millisecond)
		}
		return fmt.Errorf("step %d", i)
	})
	require.EqualError(t, err, "step 0")
}

func TestCancellationStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, For(ctx, 10, func(int) error { panic("started") }), context.Canceled)
}

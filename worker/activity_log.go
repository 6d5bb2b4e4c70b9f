package worker

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
)

// activityLogger writes a line for each activity that succeeds. The SDK logs those that fail.
type activityLogger struct {
	interceptor.WorkerInterceptorBase
}

func (*activityLogger) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &loggedActivity{interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type loggedActivity struct {
	interceptor.ActivityInboundInterceptorBase
}

func (l *loggedActivity) ExecuteActivity(ctx context.Context, input *interceptor.ExecuteActivityInput) (any, error) {
	start := time.Now()
	result, err := l.Next.ExecuteActivity(ctx, input)
	if err == nil {
		activity.GetLogger(ctx).Info("activity done", "seconds", time.Since(start).Round(time.Millisecond).Seconds())
	}
	return result, err
}

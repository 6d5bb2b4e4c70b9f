package worker

import (
	"context"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// forgiveLostHeartbeat keeps an activity running through a slow or restarting server. With frequent
// heartbeats the SDK would cancel it once one took a second. Whether the activity was silent for
// too long is for the server to say, in its answer to a later one.
func forgiveLostHeartbeat(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if method == workflowservice.WorkflowService_RecordActivityTaskHeartbeat_FullMethodName {
		switch status.Code(err) {
		case codes.DeadlineExceeded, codes.Unavailable, codes.ResourceExhausted:
			return nil
		}
	}
	return err
}

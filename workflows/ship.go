package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/artifact"
)

// Shipment is an artifact to copy from one worker's store to another's.
type Shipment struct {
	Key      artifact.Key
	From, To Place
}

// Ship is the child workflow that carries an artifact, whose bytes would crowd its parent's history.
func Ship(ctx workflow.Context, shipment Shipment) error {
	for index, parts := 0, 1; index < parts; index++ {
		var parcel activities.Parcel
		if err := shipment.From.execute(ctx, patientRetries, activities.Send, activities.Task{Scope: shipment.Key, Index: index}).Get(ctx, &parcel); err != nil {
			return err
		}
		if err := shipment.To.execute(ctx, patientRetries, activities.Receive, parcel).Get(ctx, nil); err != nil {
			return err
		}
		parts = parcel.Count
	}
	return nil
}

func ship(ctx workflow.Context, key artifact.Key, from, to Place) error {
	if from.Queue == to.Queue {
		return nil
	}
	return workflow.ExecuteChildWorkflow(ctx, Ship, Shipment{key, from, to}).Get(ctx, nil)
}

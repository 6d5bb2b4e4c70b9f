package activities

import (
	"context"
	"time"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/sitedata"
)

// lastDelivery is a site's files as a tick last found them finished, even one that did no work.
// It lies in that site's store.
type lastDelivery struct {
	Format int `json:"format"`
	sitedata.Delivery
}

const deliveryFormat = 1

var lastDeliveries = artifact.Of[lastDelivery]{Kind: "kept/deliveries.json"}

// checkDelivery returns nil if a schedule may read the site's files. surveyErr is why there is no source.
func (p planner) checkDelivery(ctx context.Context, j *job, input PlanInput, storage *sitedata.Storage, source *ingest.Source, surveyErr error) (*sitedata.Unfinished, error) {
	site := &j.Study.Sites[input.Subject]
	key := lastDeliveries.Name(j.Series, site.Name, j.Study.Monitor.Marker)
	last, err := recall(ctx, p.Env, lastDeliveries, key)
	if err != nil {
		return nil, err
	} else if last == nil {
		last = &lastDelivery{}
	}
	if err := checkFormat("a schedule's record of files", last.Format, deliveryFormat); err != nil {
		return nil, err
	}
	earlier := sitedata.Earlier{Listing: input.Listing}
	// A failure to read is no sign that files have gone.
	if surveyErr == nil || fault.IsInput(surveyErr) {
		earlier.Finished = last.Delivery
	}
	found, unfinished, err := storage.CheckArrival(ctx, site, source, j.Study.Monitor, earlier, time.Now())
	if err != nil || unfinished != nil || surveyErr != nil || found.Files == last.Files && found.Time.Equal(last.Time) {
		return unfinished, err
	}
	return nil, lastDeliveries.Put(ctx, p.store, key, &lastDelivery{deliveryFormat, found})
}

package activities

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/forewarn/forewarn/internal/gate"
	"github.com/forewarn/forewarn/internal/report"
)

// NotifyInput is a run whose gates failed, or else a Failure, and whom to tell.
type NotifyInput struct {
	Study   string
	Output  Output
	Failure string
	Webhook string
}

type notification struct {
	Format int           `json:"format"`
	Text   string        `json:"text"` // the field that chat services show
	Study  string        `json:"study"`
	Run    string        `json:"run,omitempty"`
	Failed []report.Gate `json:"failed,omitempty"`
}

// A redirect would turn the POST into a GET, which could succeed and tell nobody.
var webhookClient = &http.Client{
	Timeout:       15 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// notify posts the news, at least once.
func (p publisher) notify(ctx context.Context, input NotifyInput) (Done, error) {
	news := notification{Format: 1, Study: input.Study, Text: fmt.Sprintf("forewarn: in study %s, %s", input.Study, input.Failure)}
	if input.Failure == "" {
		results, err := p.resultsOf(ctx, input.Output.Bundle)
		if err != nil {
			return Done{}, err
		}
		news.Run, news.Failed = input.Output.runName(), gate.Failed(results.Gates)
		news.Text = fmt.Sprintf("forewarn: %d of %d gates failed in study %s", len(news.Failed), len(results.Gates), input.Study)
	}
	body, err := json.Marshal(news)
	if err != nil {
		return Done{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, input.Webhook, bytes.NewReader(body))
	if err != nil {
		return Done{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := webhookClient.Do(request)
	if failed := new(url.Error); errors.As(err, &failed) {
		return Done{}, public(Transient, "the webhook could not be reached: %v", failed.Err) // its URL may be a secret
	}
	if response.StatusCode/100 != 2 {
		err = public(Transient, "the webhook answered %s", response.Status)
	}
	return Done{}, errors.Join(err, response.Body.Close())
}

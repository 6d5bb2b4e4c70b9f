package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"log/slog"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
)

const serverFolder = ".forewarn/temporal/"

// dial reaches the embedded server that a worker of this desk hosts.
func (d *desk) dial() client.Client {
	d.Helper()
	var host struct{ Address string }
	must(d, json.Unmarshal([]byte(d.read(serverFolder+"host.json")), &host))
	pem := []byte(d.read(serverFolder + "client.pem"))
	pair, err := tls.X509KeyPair(pem, pem)
	must(d, err)
	keys := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: x509.NewCertPool()}
	keys.RootCAs.AddCert(pair.Leaf)
	return d.dialAt(host.Address, keys)
}

func (d *desk) dialAt(address string, keys *tls.Config) client.Client {
	d.Helper()
	temporal, err := client.DialContext(d.Context(), client.Options{
		HostPort: address, Logger: sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		ConnectionOptions: client.ConnectionOptions{TLS: keys, GetSystemInfoTimeout: patience},
	})
	must(d, err)
	d.Cleanup(temporal.Close)
	return temporal
}

// startWorker returns once the worker is ready. The desk's first one hosts the embedded server.
func (d *desk) startWorker(flags ...string) *process {
	d.Helper()
	worker := d.start(append([]string{"worker", "--listen", "off"}, flags...)...)
	worker.awaitNote("worker ready")
	return worker
}

// startServer hosts the embedded server in a process that is given no work.
func (d *desk) startServer() *process { return d.startWorker("--task-queue", "idle") }

// histories reads the given number of studies, and their child workflows, from a worker's server.
func (d *desk) histories(count int) (all [][]*history.HistoryEvent) {
	d.Helper()
	temporal := d.dial()
	var studies *workflowservice.ListWorkflowExecutionsResponse
	d.await("Temporal to list the studies", func() bool {
		studies, _ = temporal.ListWorkflow(d.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = 'Study'"}) // or asked again
		return len(studies.GetExecutions()) == count
	})
	for _, study := range studies.GetExecutions() {
		all = append(all, d.family(temporal, study.GetExecution().GetWorkflowId(), study.GetExecution().GetRunId())...)
	}
	return all
}

// family is the history of a workflow, then those of its descendants.
func (d *desk) family(temporal client.Client, id, runID string) [][]*history.HistoryEvent {
	d.Helper()
	all := make([][]*history.HistoryEvent, 1)
	for events := temporal.GetWorkflowHistory(d.Context(), id, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		must(d, err)
		all[0] = append(all[0], event)
		if child := event.GetChildWorkflowExecutionStartedEventAttributes().GetWorkflowExecution(); child != nil {
			all = append(all, d.family(temporal, child.GetWorkflowId(), child.GetRunId())...)
		}
	}
	return all
}

// awaitStatus polls `forewarn status` until it says text, and returns all that it said.
func (d *desk) awaitStatus(text string, arguments ...string) (status string) {
	d.Helper()
	finished := false
	defer func() {
		if !finished {
			d.Log("the last status was:\n" + status)
		}
	}()
	d.await("the status "+text, func() bool {
		status = d.succeed(append([]string{"status"}, arguments...)...)
		return strings.Contains(status, text)
	})
	finished = true
	return status
}

// firstRun is the id in the first row of a status.
func firstRun(status string) string { return strings.Fields(strings.Split(status, "\n")[1])[0] }

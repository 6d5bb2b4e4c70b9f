package worker

import (
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/rpc/encryption"
	"go.temporal.io/server/temporal"
)

const (
	loopback    = "127.0.0.1"
	clusterName = "forewarn"
)

var serverSettings = dynamicconfig.StaticClient{
	// The only call that the server would make to the outside.
	dynamicconfig.EnableServerVersionCheck.Key(): false,

	// These do without the server's own worker service, which is slow to start and stop.
	dynamicconfig.EnableCHASMSchedulerCreation.Key():         true,
	dynamicconfig.CHASMSchedulerCreationRolloutPercent.Key(): 100,
	dynamicconfig.EnableParentClosePolicyWorker.Key():        false,

	// The defaults spare a shared database, at the price of waits that would be most of a run.
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
	dynamicconfig.TransferProcessorMaxPollRPS.Key():         2000,
	dynamicconfig.TimerProcessorMaxTimeShift.Key():          50 * time.Millisecond,
	dynamicconfig.WorkflowIdReuseMinimalInterval.Key():      time.Duration(0),

	// A client can miss the close of a workflow, and learns of it only when its poll ends.
	dynamicconfig.HistoryLongPollExpirationInterval.Key(): time.Second,

	// Finished tasks are deleted at these intervals; what a short run leaves, the next does again.
	dynamicconfig.TransferProcessorUpdateAckInterval.Key():   250 * time.Millisecond,
	dynamicconfig.TimerProcessorUpdateAckInterval.Key():      250 * time.Millisecond,
	dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): 250 * time.Millisecond,
}

type serverPorts struct{ frontend, history, matching int }

func loopbackAddress(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// freePorts keeps the frontend's last address if it can. The others lie below the range from which
// systems serve outgoing connections, one of which could take a port before the server opens it.
func freePorts(last string) (serverPorts, error) {
	const lowest, count = 17000, 13000
	var found []int
	port := lowest + rand.N(count)
	if address, err := netip.ParseAddrPort(last); err == nil {
		port = int(address.Port())
	}
	for failures := 0; len(found) < 3; port = lowest + rand.N(count) {
		listener, err := net.Listen("tcp", loopbackAddress(port))
		if err == nil {
			defer func() { _ = listener.Close() }() // it never took a connection
			found = append(found, port)
		} else if failures++; failures == 100 {
			return serverPorts{}, err
		}
	}
	return serverPorts{found[0], found[1], found[2]}, nil
}

var errPortTaken = errors.New("another program took its port")

func startServer(database *config.SQL, ports serverPorts, keys *tls.Config, logger serverLogger) (stop func(), err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); !errors.Is(err, errPortTaken) {
				panic(cause)
			}
		}
	}()
	settings := serverConfig(database, loopbackAddress(ports.frontend))
	// The worker service never runs, but the others look it up.
	hosts := map[primitives.ServiceName]static.Hosts{primitives.WorkerService: static.SingleLocalHost(loopbackAddress(0))}
	var services []string
	for service, port := range map[primitives.ServiceName]int{
		primitives.FrontendService: ports.frontend, primitives.HistoryService: ports.history, primitives.MatchingService: ports.matching,
	} {
		services = append(services, string(service))
		hosts[service] = static.SingleLocalHost(loopbackAddress(port))
		settings.Services[string(service)] = config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
	}
	server, err := temporal.NewServer(
		temporal.WithConfig(settings), temporal.ForServices(services), temporal.WithStaticHosts(hosts),
		temporal.WithDynamicConfigClient(serverSettings), temporal.WithLogger(logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithTLSConfigFactory(&encryption.FixedTLSConfigProvider{
			FrontendServerConfig: keys, FrontendClientConfig: keys, InternodeServerConfig: keys, InternodeClientConfig: keys,
		}),
	)
	if err != nil {
		return nil, err
	}
	return func() { _ = server.Stop() }, server.Start() // Stop only fails by timing out
}

func serverConfig(database *config.SQL, address string) *config.Config {
	const store = "sqlite"
	return &config.Config{
		Persistence: config.Persistence{
			DefaultStore: store, VisibilityStore: store, NumHistoryShards: 1,
			DataStores: map[string]config.DataStore{store: {SQL: database}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10, MasterClusterName: clusterName, CurrentClusterName: clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address}},
		},
		Services:     map[string]config.Service{},
		PublicClient: config.PublicClient{HostPort: address},
	}
}

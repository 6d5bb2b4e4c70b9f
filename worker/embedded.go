package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"github.com/forewarn/forewarn/internal/blob"
)

// The embedded server's files lie in serverFolder, inside the state folder.
const (
	serverFolder    = "temporal"
	lockFile        = "lock"
	hostFile        = "host.json"
	certificateFile = "client.pem"
	databaseFile    = "temporal.db"
)

const (
	lockPoll = 25 * time.Millisecond
	// stopLimit is safe to exceed, since the database bears a kill at any moment.
	stopLimit = 150 * time.Millisecond
)

// host is the process that holds, or last held, the lock.
type host struct {
	Address string `json:"address"`
	Process int    `json:"process"`
	Serves  bool   `json:"serves"`
}

// embedded is the server of one state folder, whichever process runs it.
type embedded struct {
	Options
	dir   string
	files blob.Store
}

func (c *Connection) useEmbedded(ctx context.Context, options Options) error {
	if err := PrepareState(options.State); err != nil {
		return err
	}
	dir, err := filepath.Abs(filepath.Join(options.State, serverFolder))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return blob.ExplainDisk(err)
	}
	e := embedded{Options: options, dir: dir}
	if e.files, err = blob.Open(ctx, dir, blob.Options{}); err != nil {
		return err
	}
	if err := e.hostOrAttach(ctx, c); err != nil {
		return err
	}
	c.onClose(c.Client.Close)
	if options.UIAddress == "" {
		return nil
	}
	return e.serveUI(ctx, c)
}

func (e embedded) hostOrAttach(ctx context.Context, c *Connection) error {
	lock := flock.New(filepath.Join(e.dir, lockFile))
	for start, told := time.Now(), false; ; {
		if locked, err := lock.TryLock(); err != nil {
			return blob.ExplainDisk(err)
		} else if locked {
			return e.host(ctx, c, lock)
		}
		other, err := e.readHost(ctx)
		usable := err == nil && (other.Serves || e.Attach)
		if usable && e.attach(ctx, c, other) {
			return nil
		}
		// A host that is just starting or ending is no news.
		if !told && e.Waiting != nil && (err == nil && !usable || time.Since(start) > 2*time.Second) {
			e.Waiting(fmt.Sprintf("another forewarn (process %d) is using %s. Waiting for it to end; to run beside it, give --state another folder", other.Process, e.State))
			told = true
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (e embedded) readHost(ctx context.Context) (found host, err error) {
	data, err := e.files.Get(ctx, hostFile)
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	return found, err
}

// attach reports whether it reached the expected host, and not one that has just taken its place.
func (e embedded) attach(ctx context.Context, c *Connection, expected host) bool {
	attached, err := e.dial(ctx, expected.Address)
	if err != nil {
		e.Logger.Debug("the embedded server does not answer yet", "error", err)
		return false
	}
	if now, err := e.readHost(ctx); err != nil || now != expected {
		attached.Close()
		return false
	}
	c.Client = attached
	return true
}

func (e embedded) host(ctx context.Context, c *Connection, lock *flock.Flock) error {
	stop, address, err := e.start(ctx, c.fail)
	if err != nil {
		return errors.Join(explainDatabase(e.dir, err), lock.Unlock())
	}
	c.onClose(func() {
		within(stopLimit, func() {
			stop()
			_ = lock.Unlock() // ending the process does it too
		})
	})
	c.Hosted = true
	c.Client, err = e.dial(ctx, address)
	return err
}

func (e embedded) start(ctx context.Context, fail func(error)) (stop func(), address string, err error) {
	keys, err := e.ensureCertificate(ctx)
	if err != nil {
		return nil, "", err
	}
	database := sqliteConfig(filepath.Join(e.dir, databaseFile))
	if err := prepareDatabase(database, e.dir, e.Namespace); err != nil {
		return nil, "", err
	}
	logger := serverLogger{e.Logger, func(err error) { fail(explainDatabase(e.dir, err)) }}
	last, _ := e.readHost(ctx) // without one, any port will do
	for attempt := 1; ; attempt++ {
		ports, err := freePorts(last.Address)
		if err != nil {
			return nil, "", err
		}
		address = loopbackAddress(ports.frontend)
		record, _ := json.Marshal(host{address, os.Getpid(), e.Serve}) // plain values cannot fail
		if err := e.files.Put(ctx, hostFile, record); err != nil {
			return nil, "", err
		}
		stop, err = startServer(database, ports, keys, logger)
		if !errors.Is(err, errPortTaken) || attempt == 3 {
			return stop, address, err
		}
	}
}

func (e embedded) dial(ctx context.Context, address string) (client.Client, error) {
	keys, err := e.readCertificate(ctx)
	if err != nil {
		return nil, err
	}
	settings := e.clientOptions(address)
	settings.WorkerHeartbeatInterval = -1
	settings.ConnectionOptions.TLS = keys
	settings.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	// Looking the address up each time lets a client follow a host that restarts on another port.
	settings.ConnectionOptions.DialOptions = append(settings.ConnectionOptions.DialOptions,
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			current, err := e.readHost(ctx)
			if err != nil {
				return nil, err
			}
			return new(net.Dialer).DialContext(ctx, "tcp", current.Address)
		}))
	return client.DialContext(ctx, settings)
}

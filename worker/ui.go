package worker

import (
	"context"
	"net"
	"path/filepath"

	uiserver "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"

	"github.com/forewarn/forewarn/internal/fault"
)

// serveUI starts Temporal's Web UI. Its port has no login, so it is read-only and on loopback.
func (e embedded) serveUI(ctx context.Context, c *Connection) error {
	address, err := net.ResolveTCPAddr("tcp4", e.UIAddress)
	if err != nil || !address.IP.IsLoopback() || address.Port == 0 {
		return fault.Inputf("--ui takes a loopback address, such as 127.0.0.1:8233, not %q. The Web UI has no login; from elsewhere, reach it through SSH", e.UIAddress)
	}
	// The UI ends the process if it cannot listen, so find that out first.
	trial, err := net.ListenTCP("tcp4", address)
	if err != nil {
		return fault.Inputf("the Web UI cannot start: %v. Give --ui another port", err)
	}
	if err := trial.Close(); err != nil {
		return err
	}
	current, err := e.readHost(ctx)
	if err != nil {
		return err
	}
	keys := filepath.Join(e.dir, certificateFile)
	ui := uiserver.NewServer(uioptions.WithConfigProvider(&uiconfig.Config{
		TemporalGRPCAddress: current.Address, DefaultNamespace: e.Namespace,
		Host: address.IP.String(), Port: address.Port,
		TLS:      uiconfig.TLS{CaFile: keys, CertFile: keys, KeyFile: keys, ServerName: loopback, EnableHostVerification: true},
		CORS:     uiconfig.CORS{CookieInsecure: true},
		EnableUI: true, DisableWriteActions: true, DisableNewsFetch: true, HideLogs: true,
	}))
	go func() {
		if err := ui.Start(); err != nil {
			c.fail(err)
		}
	}()
	c.onClose(ui.Stop)
	return nil
}

package e2e

import "syscall"

func init() { childAttributes = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

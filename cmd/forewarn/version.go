package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn"
)

// version is set by the linker in release archives.
var version string

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the release, and the build that all workers of a study must share",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			say("forewarn %s, build %s, %s %s/%s\n", release(), forewarn.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

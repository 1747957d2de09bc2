package worker

import (
	"runtime/debug"

	"go.temporal.io/sdk/worker"
)

// Version is this program's, as Go has stamped it from the module or its repository.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "unknown"
}

// Left alone, Temporal names a build by hashing the whole program, which is half of its start-up.
func init() { worker.SetBinaryChecksum("hubweave " + Version()) }

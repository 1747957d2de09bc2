package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// ClusterVariables are the standard settings that can name a cluster.
var ClusterVariables = []string{"TEMPORAL_ADDRESS", "TEMPORAL_PROFILE", "TEMPORAL_CONFIG_FILE"}

// ClusterNamed reports whether the standard TEMPORAL_* settings name a cluster.
func ClusterNamed() bool {
	return slices.ContainsFunc(ClusterVariables, func(name string) bool { return os.Getenv(name) != "" })
}

// DialCluster connects as the standard TEMPORAL_* settings say.
func DialCluster(ctx context.Context, logger *slog.Logger) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("read the TEMPORAL_* settings: %w", err)
	}
	return Dial(ctx, options, logger)
}

// Dial connects to a Temporal server.
func Dial(ctx context.Context, options client.Options, logger *slog.Logger) (client.Client, error) {
	options.Logger = log.NewStructuredLogger(logger)
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connect to Temporal at %s: %w; check TEMPORAL_ADDRESS, the TLS settings, and that the server is up",
			cmp.Or(options.HostPort, client.DefaultHostPort), err)
	}
	return temporal, nil
}

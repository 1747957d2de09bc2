// Command bench times the real programs in bin/ against the simulators, which
// run in this process, and checks the rows that land.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

type options struct {
	shape, destination, bin, layouts string
	scale                            float64
	history                          bool
	unlimited                        bool
	baseline, sources                bool
	workers                          int
	incremental, push, commands      bool
	deletions, archivals             int
}

func main() {
	var o options
	flag.StringVar(&o.shape, "shape", "reference", "the account: "+strings.Join(slices.Sorted(maps.Keys(shapes)), ", "))
	flag.Float64Var(&o.scale, "scale", 1, "multiplies its records and events")
	flag.BoolVar(&o.history, "history", true, "read property history")
	flag.BoolVar(&o.unlimited, "unlimited", false, "turn rate limits and latency off")
	flag.StringVar(&o.destination, "destination", "duckdb", "duckdb or fabric")
	flag.StringVar(&o.layouts, "layouts", "data_out", "the sync's layouts, with commas between them; the rows of data_out are checked")
	flag.BoolVar(&o.baseline, "baseline", false, "also time one cursor per object type, on an account of its own")
	flag.IntVar(&o.workers, "workers", 0, "time this many of hubweave-worker, with Temporal in this process; implies -destination fabric")
	flag.BoolVar(&o.sources, "sources", false, "time each lookup, and archived records, at a small and a large size")
	flag.BoolVar(&o.incremental, "incremental", false, "time an incremental run, after 1% of the records have changed")
	flag.IntVar(&o.deletions, "deletions", 0, "with -incremental: records that are deleted for good")
	flag.IntVar(&o.archivals, "archivals", 0, "with -incremental: records that are archived")
	flag.BoolVar(&o.push, "push", false, "time 100,000 upserts from a file")
	flag.BoolVar(&o.commands, "commands", false, "time each command, and the status page")
	flag.StringVar(&o.bin, "bin", "bin", "the folder that has the programs")
	flag.Parse()
	if o.workers > 0 {
		o.destination = "fabric"
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := o.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context) (err error) {
	if shapes[o.shape] == nil || o.destination != "duckdb" && o.destination != "fabric" {
		return errors.New("unknown shape or destination; see -help")
	}
	if o.sources {
		return o.timeSources(ctx)
	}
	account := o.account()
	if o.push {
		return o.measurePush(ctx, account)
	}
	fmt.Printf("%s × %g, history %t, into %s\n", o.shape, o.scale, o.history, o.destination)

	if o.commands {
		return o.timeCommands(ctx, account)
	}
	if o.incremental {
		return o.measureChanges(ctx, account)
	}
	var ours, theirs time.Duration
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		ours, err = o.measure(ctx, account)
		return err
	})
	if o.baseline {
		group.Go(func() (err error) {
			theirs, err = baseline(ctx, account, o.history)
			return err
		})
	}
	if err := group.Wait(); err != nil || !o.baseline {
		return err
	}
	line("baseline", "%.0f s, storing nothing: hubweave is %.1f times faster", theirs.Seconds(), theirs.Seconds()/ours.Seconds())
	return nil
}

func line(name, format string, args ...any) {
	fmt.Printf("  %-10s%s\n", name, fmt.Sprintf(format, args...))
}

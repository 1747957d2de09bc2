package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/hubweave/hubweave/pkg/embedded"
	"github.com/hubweave/hubweave/pkg/report"
	"github.com/hubweave/hubweave/pkg/spool"
	"github.com/hubweave/hubweave/worker"
)

// cost is what one sync took, from the start of its process to published tables.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64
	events    int64
}

func (r *rig) sync(ctx context.Context) (c cost, err error) {
	if r.workers == 0 {
		began, command := time.Now(), r.command(ctx, "hubweave", "run")
		if out, err := command.CombinedOutput(); err != nil {
			return c, fmt.Errorf("%w\n%s", err, out)
		}
		c = costOf(command, began)
	}
	server, err := embedded.Start(ctx, embedded.Options{Dir: filepath.Join(r.dir, ".hubweave", "temporal")})
	if err != nil {
		return c, err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	if r.workers > 0 {
		if c, err = r.syncByWorkers(ctx, server.Frontend); err != nil {
			return c, err
		}
	}
	c.events, err = longestHistory(ctx, server.Frontend)
	return c, err
}

// command keeps the user's own Temporal settings from the program.
func (r *rig) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(r.bin, program), append(args, "--config", r.file())...)
	command.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "TEMPORAL_") })
	return command
}

// syncByWorkers relies on a sync with no frequency running once, as the first worker starts.
func (r *rig) syncByWorkers(ctx context.Context, frontend string) (c cost, err error) {
	began := time.Now()
	running, stop := context.WithCancel(ctx)
	defer stop()
	exited := make(chan *exec.Cmd, r.workers)
	for range r.workers {
		command := r.command(running, "hubweave-worker")
		command.Env = append(command.Env, "TEMPORAL_ADDRESS="+frontend)
		command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
		if err := command.Start(); err != nil {
			return c, err
		}
		go func() {
			_ = command.Wait() // the run's report says how it went
			exited <- command
		}()
	}
	root := spool.Open(filepath.Join(r.dir, ".hubweave", "spool"))
	var runs []report.Run
	for ; len(runs) == 0 && err == nil; time.Sleep(100 * time.Millisecond) {
		if runs, err = report.History(root, "bench", 1); len(exited) > 0 {
			err = errors.New("a worker has stopped")
		}
	}
	if err == nil && runs[0].Status != report.Succeeded {
		err = errors.New(runs[0].Failure())
	}
	c.wall = time.Since(began)
	stop()
	for range r.workers {
		one := costOf(<-exited, began)
		c.cpu, c.peakBytes = c.cpu+one.cpu, max(c.peakBytes, one.peakBytes)
	}
	return c, err
}

func costOf(ended *exec.Cmd, began time.Time) cost {
	state := ended.ProcessState
	c := cost{wall: time.Since(began), cpu: state.UserTime() + state.SystemTime()}
	if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
		c.peakBytes = usage.Maxrss << 10 // Linux counts kilobytes
	}
	return c
}

func longestHistory(ctx context.Context, frontend string) (events int64, err error) {
	temporal, err := worker.Dial(ctx, client.Options{HostPort: frontend}, slog.New(slog.DiscardHandler))
	if err != nil {
		return 0, err
	}
	defer temporal.Close()
	all, err := temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{})
	if err == nil && (len(all.GetExecutions()) == 0 || len(all.GetNextPageToken()) > 0) {
		err = errors.New("the list of workflows is not complete")
	}
	for _, listed := range all.GetExecutions() {
		described, err := temporal.DescribeWorkflowExecution(ctx, listed.GetExecution().GetWorkflowId(), listed.GetExecution().GetRunId())
		if err != nil {
			return 0, err
		}
		events = max(events, described.GetWorkflowExecutionInfo().GetHistoryLength())
	}
	return events, err
}

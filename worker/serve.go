package worker

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/hubweave/hubweave/activities"
	"github.com/hubweave/hubweave/pkg/config"
)

const (
	rereadEvery = 2 * time.Second
	// Applying costs HubSpot calls, so a lasting refusal is tried less and less often.
	firstReapply, slowestReapply = time.Minute, time.Hour
)

// Serve works on every sync, and keeps the schedules in line with the file,
// until ctx ends. It calls applied with each configuration that it has taken up.
func (s *Service) Serve(ctx context.Context, applied func(*config.Config) error) error {
	s.Log = slog.Default()
	if err := s.CheckAccount(ctx); err != nil {
		return err
	}
	defer s.ready.Store(false)
	var current *config.Config
	var retry time.Time
	var delay time.Duration
	var complaint string
	for ticks := time.Tick(rereadEvery); ctx.Err() == nil; {
		settings := s.Connections.Config()
		if err := s.Connections.ConfigError(); err != nil && err.Error() != complaint {
			slog.Error("The edit is not valid, so the last good configuration stays in force.", "error", err)
			complaint = err.Error()
		} else if err == nil {
			complaint = ""
		}
		if edited := !reflect.DeepEqual(settings, current); edited || !retry.IsZero() && time.Now().After(retry) {
			if delay = min(2*delay, slowestReapply); edited {
				delay = firstReapply
			}
			if current != nil && fixedAtStart(settings) != fixedAtStart(current) {
				slog.Warn("A change to name, spool or serve.listen takes effect only after a restart.")
			}
			current, retry = settings, time.Time{}
			if err := s.pollAll(ctx, settings); err != nil {
				return err
			}
			s.ready.Store(true)
			if !s.applyAndLog(ctx) {
				retry = time.Now().Add(delay)
			}
			if err := applied(settings); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
	return nil
}

func fixedAtStart(settings *config.Config) string {
	page, _ := settings.Serve()
	return fmt.Sprint(settings.Name, settings.Spool.Path, settings.Spool.Azure, page.Listen)
}

// pollAll leaves to the cluster's other workers what this one cannot run. It refuses to start with nothing that it can.
func (s *Service) pollAll(ctx context.Context, settings *config.Config) error {
	var unfit error
	for _, job := range settings.Jobs() {
		if s.Cluster {
			if err := s.canServe(ctx, job); err != nil {
				slog.Error("This worker cannot serve the sync, and leaves it to others.", "sync", job.Name, "error", err)
				unfit = err
				continue
			}
		}
		if err := s.PollRuns(ctx, job.Name); err != nil {
			return fmt.Errorf("start the workers: %w", err)
		}
	}
	if unfit != nil && len(s.workers) == 0 {
		return unfit
	}
	return s.Poll(s.Names.ControlQueue(), s.Names.DueQueue())
}

// applyAndLog reports whether every sync was applied. A refusal can pass by
// itself, as when the sync that had a source is archived.
func (s *Service) applyAndLog(ctx context.Context) bool {
	changes, err := s.ApplyAll(ctx, "")
	if err != nil && ctx.Err() == nil {
		slog.Error("The schedules could not be applied.", "error", err)
	}
	all := err == nil
	for _, change := range changes {
		if change.Error != "" {
			slog.Error("The sync is refused.", "sync", change.Sync, "error", change.Error)
			all = false
		} else if change.Action != activities.Unchanged {
			slog.Info("Applied.", "sync", change.Sync, "action", change.Action, "schedule", change.Schedule)
		}
		for _, notice := range change.Notices {
			slog.Warn(notice, "sync", change.Sync)
		}
	}
	return all
}

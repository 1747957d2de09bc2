package worker

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/hubweave/hubweave/pkg/config"
)

// Join makes the service one of several on a cluster. It fails unless it sees their spool.
func (s *Service) Join(ctx context.Context) error {
	s.Cluster = true
	err := s.BindSpool(ctx)
	if errors.As(err, new(*config.Error)) {
		return cmp.Or(s.withAccount(ctx, s.RefuseOtherAccount), err) // another account is the likelier cause
	}
	return err
}

// CheckAccount fails if the cluster has the name for another HubSpot account.
// Where HubSpot does not say which this is, that is left to each run.
func (s *Service) CheckAccount(ctx context.Context) error { return s.withAccount(ctx, s.BindAccount) }

func (s *Service) withAccount(ctx context.Context, use func(context.Context, int64) error) error {
	account, err := s.Connections.HubSpot()
	if err != nil || !s.Cluster {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	details, err := account.Account(asking)
	if err != nil {
		s.Log.Warn("HubSpot does not say which account the token is for.", "error", err)
		return nil
	}
	return use(ctx, details.ID)
}

// canServe says why this process could not run a sync or a push, if that is so.
func (s *Service) canServe(ctx context.Context, job config.Job) error {
	if job.Push {
		_, _, err := s.Connections.PushRequest(job.Name)
		return err
	}
	sync, err := s.Connections.Config().Sync(job.Name)
	if err != nil {
		return err
	}
	destination, err := s.Connections.Warehouse(sync.Destination)
	if err != nil {
		return err
	}
	// A destination that is down may come back, so that is only said.
	go func() {
		if err := destination.Ping(ctx); err != nil && ctx.Err() == nil {
			slog.Error("This worker cannot reach the sync's destination.", "sync", job.Name, "destination", sync.Destination, "error", err)
		}
	}()
	return nil
}

package plan

import (
	"context"
	"errors"

	"github.com/hubweave/hubweave/pkg/hubspot"
)

// Probe reads the least that shows whether the token may read a source.
func (s Source) Probe(ctx context.Context, client *hubspot.Client) error {
	if s.Error != "" {
		return errors.New(s.Error)
	}
	if s.Events != nil {
		_, _, err := client.Events(ctx, hubspot.EventQuery{Type: s.Events.Type, Limit: 1})
		return err
	}
	for _, t := range s.types() {
		if _, err := client.List(ctx, t.ID, "", 1, nil); err != nil {
			return err
		}
	}
	return nil
}

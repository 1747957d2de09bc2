package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hubweave/hubweave/pkg/hubspot"
	"github.com/hubweave/hubweave/pkg/sim/hubspotsim"
)

// baseline reads an account as the best other connectors do: one cursor per
// object type, the types side by side. It is generous to them: it takes the
// largest pages, reads links a thousand records at a time, and stores nothing.
func baseline(ctx context.Context, account hubspotsim.Options, history bool) (time.Duration, error) {
	hub, err := hubspotsim.Start(account)
	if err != nil {
		return 0, err
	}
	defer hub.Close()
	client := hubspot.New(hubspot.Options{BaseURL: hub.URL, Credentials: hubspot.StaticToken(hub.Token()), Limits: hubspot.Limits{SearchPerSecond: 5}})
	defer client.Close()

	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range account.Types {
		group.Go(func() error {
			typeID := hub.TypeID(cmp.Or(t.ID, t.Name))
			ids, err := walk(ctx, client, typeID, history)
			for _, pair := range account.Pairs {
				if err == nil && pair.From == t.Name {
					err = readLinks(ctx, client, typeID, hub.TypeID(pair.To), ids)
				}
			}
			return err
		})
	}
	err = group.Wait()
	return time.Since(began), err
}

// walk pages through a type by search. History, which search lacks, takes batch reads.
func walk(ctx context.Context, client *hubspot.Client, typeID string, history bool) (all []int64, err error) {
	properties, err := client.Properties(ctx, typeID)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, property := range properties {
		names = append(names, property.Name)
	}
	searched, read := hubspot.NewSelection(names, false), hubspot.NewSelection(names, true)
	if history {
		searched = nil
	}
	for q := (hubspot.Query{}); ; q.FromID = all[len(all)-1] + 1 {
		page, err := client.Search(ctx, hubspot.ObjectType{ID: typeID}, q, searched)
		if err != nil {
			return nil, err
		}
		known := len(all)
		for _, record := range page.Records {
			all = append(all, record.ID)
		}
		for ids := range slices.Chunk(all[known:], hubspot.MaxHistoryPage) {
			if err == nil && history {
				_, err = client.BatchRead(ctx, typeID, ids, read)
			}
		}
		if err != nil || page.Next == "" {
			return all, err
		}
	}
}

func readLinks(ctx context.Context, client *hubspot.Client, from, to string, ids []int64) error {
	for batch := range slices.Chunk(ids, hubspot.MaxLinkInputs) {
		inputs := make([]hubspot.LinkCursor, len(batch))
		for i, id := range batch {
			inputs[i].ID = id
		}
		if _, _, err := client.Links(ctx, from, to, inputs); err != nil {
			return err
		}
	}
	return nil
}

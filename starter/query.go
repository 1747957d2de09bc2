package starter

import (
	"context"
	"errors"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/connect"
)

func queryCommand() *cli.Command {
	return &cli.Command{
		Name:      "query",
		Usage:     "run SQL on a destination, in its own dialect",
		ArgsUsage: "SQL",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "destination", Usage: "the destination's `NAME`", DefaultText: "the one that the syncs use"},
			&cli.StringFlag{Name: "format", Usage: "table, csv (where text that a spreadsheet would run gets a leading ') or jsonl", Value: "table"},
		},
		Action: connected(func(c *cli.Context, connections *connect.Pool, sql string) error {
			if strings.TrimSpace(sql) == "" {
				return usage(`give the SQL as one argument, in quotes: hubweave query "SELECT 1"`)
			}
			format := strings.ToLower(c.String("format"))
			if c.Bool("json") && !c.IsSet("format") {
				format = "jsonl"
			}
			newPrinter, ok := rowPrinters[format]
			if !ok {
				return usage("there is no format %q; use table, csv or jsonl", format)
			}
			return query(c.Context, connections, c.String("destination"), sql, newPrinter())
		}),
	}
}

func query(ctx context.Context, connections *connect.Pool, destination, sql string, out rowPrinter) error {
	if destination == "" {
		var used []string
		for _, sync := range connections.Config().Syncs {
			used = appendNew(used, sync.Destination)
		}
		if len(used) == 1 {
			destination = used[0]
		}
	}
	warehouse, err := connections.Warehouse(destination)
	if err != nil {
		return err
	}
	return errors.Join(warehouse.Query(ctx, sql, out.header, out.row), out.flush())
}

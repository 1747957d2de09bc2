// Command hubweave keeps a warehouse filled with a HubSpot account's data. It
// holds the command line, the worker, a Temporal server, DuckDB and the sandbox.
package main

import (
	"os"

	"github.com/hubweave/hubweave/starter"
)

func main() { os.Exit(starter.Main(os.Args[1:])) }

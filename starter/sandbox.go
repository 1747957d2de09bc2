package starter

import (
	"errors"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/starter/sandbox"
)

func sandboxCommand() *cli.Command {
	return &cli.Command{
		Name:  "sandbox",
		Usage: "run a simulated HubSpot account and Fabric Warehouse until stopped",
		Description: "It writes hubweave.yaml and .env into the folder, then prints \"ready\".\n" +
			"Started again, it keeps the warehouse's tables and your edits to the file.",
		Flags: []cli.Flag{&cli.StringFlag{Name: "dir", Usage: "the sandbox's `FOLDER`", Value: "hubweave-sandbox"}},
		Action: func(c *cli.Context) (err error) {
			if _, err := argument(c); err != nil {
				return err
			}
			box, err := sandbox.Start(c.String("dir"), "")
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, box.Close()) }()
			for name := range box.Variables {
				if _, set := os.LookupEnv(name); set {
					note("Unset %s before you use the sandbox: the environment wins over its .env file.", name)
				}
			}
			note("Try, in another terminal: %s run --config %s", program(), shellWord(box.File))
			if c.Bool("json") {
				err = printJSON(map[string]string{"status": "ready", "config": box.File})
			} else {
				say("ready")
			}
			<-c.Done()
			return err
		},
	}
}

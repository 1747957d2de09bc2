package starter

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/hubweave/hubweave/pkg/config"
	"github.com/hubweave/hubweave/starter/scaffold"
)

const (
	kindDuckDB = "duckdb"
	kindFabric = "fabric"
)

func fabricFlags() []cli.Flag {
	const category = "Fabric"
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "tenant-id", Usage: "the app registration's directory (tenant) `ID`"},
		&cli.StringFlag{Category: category, Name: "client-id", Usage: "its application (client) `ID`"},
		&cli.StringFlag{Category: category, Name: "server", Usage: "the warehouse's SQL connection string, or its `HOST`"},
		&cli.StringFlag{Category: category, Name: "warehouse", Usage: "the warehouse's `NAME`"},
		&cli.BoolFlag{Category: category, Name: "direct-lake", Usage: "Direct Lake will read the tables, so publish by rows", DisableDefaultText: true},
		&cli.StringFlag{Category: category, Name: "ca-file", Usage: "a PEM `FILE` of certificates to trust"},
		&cli.StringFlag{Category: category, Name: "login-url", Usage: "the `URL` of Entra's sign-in, outside the public cloud"},
		&cli.StringFlag{Category: category, Name: "api-url", Usage: "the `URL` of Fabric's REST API, outside the public cloud"},
		&cli.StringFlag{Category: category, Name: "onelake-url", Usage: "the `URL` of OneLake, outside the public cloud"},
	}
}

func parseKind(text string) (string, error) {
	if kind := strings.ToLower(text); kind == kindDuckDB || kind == kindFabric {
		return kind, nil
	}
	return "", usage("the destination is either duckdb or fabric")
}

// flaggedKind returns the kind of destination that the options call for, if any.
func flaggedKind(c *cli.Context) (kind string, err error) {
	if c.IsSet("destination") {
		if kind, err = parseKind(c.String("destination")); err != nil {
			return "", err
		}
	}
	flags := fabricFlags()
	switch i := slices.IndexFunc(flags, func(f cli.Flag) bool { return c.IsSet(f.Names()[0]) }); {
	case i < 0:
		return kind, nil
	case kind == kindDuckDB:
		return "", usage("--%s is for Fabric; take it out, or use --destination fabric", flags[i].Names()[0])
	}
	return kindFabric, nil
}

func (s *setup) askDestination(ctx context.Context) error {
	kind, err := flaggedKind(s.flags)
	if err == nil && kind == "" {
		err = s.insist(ctx, func() error {
			answer, err := s.ask(ctx, "Destination: duckdb (a local file) or fabric (a Warehouse)", kindDuckDB)
			if err == nil {
				kind, err = parseKind(answer)
			}
			return err
		})
	}
	if err != nil || kind == kindDuckDB {
		return err
	}
	if err := s.askFabric(ctx); err != nil {
		return err
	}
	if s.draft.DirectLake = s.flags.Bool("direct-lake"); !s.flags.IsSet("direct-lake") {
		s.draft.DirectLake, err = s.confirm(ctx, "Will Power BI read the tables by Direct Lake?")
	}
	return err
}

// askFabric asks first for what is missing, and after a failure for everything, with the last answers as defaults.
func (s *setup) askFabric(ctx context.Context) (err error) {
	flag := func(name string) string { return strings.TrimSpace(s.flags.String(name)) }
	f := &config.Fabric{TenantID: flag("tenant-id"), ClientID: flag("client-id"), Warehouse: flag("warehouse"),
		Endpoints: config.Endpoints{Login: flag("login-url"), API: flag("api-url"), OneLake: flag("onelake-url")}}
	if flag("server") != "" {
		if f.Server, err = config.ParseServer(flag("server")); err != nil {
			return usage("--server: %v", err)
		}
	}
	if flag("ca-file") != "" {
		if f.CAFile, err = filepath.Abs(flag("ca-file")); err != nil {
			return err
		}
	}
	if f.ClientSecret, err = s.knownSecret(ctx, scaffold.ClientSecretVariable); err != nil {
		return err
	}
	s.draft.Fabric = f

	again := false
	asTyped := func(text string) (string, error) { return text, nil }
	setting := func(value *string, flag, question string, parse func(string) (string, error)) func() error {
		return func() error {
			if *value != "" && !again {
				return nil
			}
			answer, err := s.ask(ctx, question, *value)
			if err != nil {
				return err
			}
			if answer == "" {
				return usage("Fabric needs this: %s (--%s)", question, flag)
			}
			if answer, err = parse(answer); err == nil {
				*value = answer
			}
			return err
		}
	}
	secret := func() (err error) {
		if f.ClientSecret.Reveal() == "" || again {
			f.ClientSecret, err = s.askSecret(ctx, "Client secret (its value, not its ID)", f.ClientSecret)
		}
		if err == nil && f.ClientSecret.Reveal() == "" {
			return usage("Fabric needs this: add one under Certificates & secrets in the app registration")
		}
		return err
	}
	questions := []func() error{
		setting(&f.TenantID, "tenant-id", "Directory (tenant) ID", asTyped),
		setting(&f.ClientID, "client-id", "Application (client) ID", asTyped),
		secret,
		// Only the address is kept, as a connection string may hold a password.
		setting(&f.Server, "server", "SQL connection string", config.ParseServer),
		setting(&f.Warehouse, "warehouse", "Warehouse name", asTyped),
	}
	return s.insist(ctx, func() error {
		for _, question := range questions {
			if err := s.insist(ctx, question); err != nil {
				return err
			}
		}
		again = true
		note("Testing the warehouse…")
		return s.check(func(k *checker, sync config.Sync) {
			if k.destination(ctx, sync.Destination) != nil {
				note("The warehouse works.")
			}
		})
	})
}

package starter

import (
	"embed"
	"fmt"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"
)

// completionScripts has a template for each shell, named after it.
//
//go:embed completions
var completionScripts embed.FS

// completable is the program or one of its commands, as the templates see it.
type completable struct {
	Name, Usage string
	Options     []completableOption
	Commands    []completable
}

type completableOption struct {
	Name, Usage string
	TakesValue  bool
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a script that completes commands and options in a shell",
		ArgsUsage:   "bash|zsh|fish",
		Description: "In bash or zsh: source <(hubweave completion SHELL). In fish: hubweave completion fish | source.",
		Action:      completion,
	}
}

func completion(c *cli.Context) error {
	shell, err := argument(c)
	if err != nil {
		return err
	}
	scripts, err := template.New("").Funcs(template.FuncMap{"quote": shellWord}).ParseFS(completionScripts, "completions/*")
	if err != nil {
		return err
	}
	chosen := scripts.Lookup(strings.ToLower(shell) + ".tmpl")
	if chosen == nil {
		return usage("there is no completion for the shell %q; name bash, zsh or fish", shell)
	}

	app := newApp() // the running one has had help options added to some commands only
	root := completable{Options: completableOptions(append(app.Flags, cli.VersionFlag))}
	for _, command := range app.VisibleCommands() {
		root.Commands = append(root.Commands, completable{Name: command.Name, Usage: command.Usage, Options: completableOptions(command.VisibleFlags())})
	}
	var script strings.Builder
	if err := chosen.Execute(&script, root); err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(map[string]string{"script": script.String()})
	}
	_, err = fmt.Print(script.String())
	return err
}

func completableOptions(flags []cli.Flag) (options []completableOption) {
	for _, flag := range append(flags, cli.HelpFlag) {
		if described, ok := flag.(cli.DocGenerationFlag); ok {
			options = append(options, completableOption{flag.Names()[0], strings.ReplaceAll(described.GetUsage(), "`", ""), described.TakesValue()})
		}
	}
	return options
}

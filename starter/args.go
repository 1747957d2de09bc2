package starter

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst puts a command line in the one order that the parser takes: the
// command, its flags, then its arguments.
func flagsFirst(app *cli.App, args []string) []string {
	takesValue := map[string]bool{}
	for _, command := range app.Commands {
		for _, flag := range command.Flags {
			_, isBool := flag.(*cli.BoolFlag)
			takesValue[flag.Names()[0]] = !isBool
		}
	}

	var flags, words []string
	for i := 0; i < len(args); i++ {
		name, _, _ := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			words = append(words, args[i+1:]...)
			i = len(args)
		case len(name) < 2 || name[0] != '-' || strings.ContainsAny(name, " \n"): // SQL may begin with a comment
			words = append(words, args[i])
		case name == args[i] && takesValue[strings.TrimLeft(name, "-")]:
			if i++; i == len(args) {
				return slices.Concat(words[:min(len(words), 1)], flags, args[i-1:]) // the parser names the missing value
			}
			flags = append(flags, args[i-1:i+1]...)
		default:
			flags = append(flags, args[i])
		}
	}
	if len(words) == 0 || app.Command(words[0]) == nil {
		return slices.Concat(words, flags)
	}
	if len(words) > 1 {
		flags = append(flags, "--")
	}
	return slices.Concat(words[:1], flags, words[1:])
}

// argument returns a command's only argument, or "" if it has none.
func argument(c *cli.Context) (string, error) {
	if c.NArg() > 1 || c.NArg() == 1 && c.Command.ArgsUsage == "" {
		return "", usage("too many arguments; the form is `%s`, with quotes around an argument that has spaces", strings.TrimSpace(c.Command.HelpName+" "+c.Command.ArgsUsage))
	}
	return c.Args().First(), nil
}

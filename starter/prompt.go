package starter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/hubweave/hubweave/pkg/config"
)

var (
	errInputEnded  = usage("the input ended before the last answer, so nothing was written; to take the defaults, use --yes")
	errInterrupted = errors.New("interrupted; nothing was written")
)

// prompter asks on stderr and reads stdin.
type prompter struct {
	// silent takes every default, and gives up at the first refusal.
	silent bool
	input  *bufio.Reader
}

// ask returns the answer, or fallback for an empty one.
func (p *prompter) ask(ctx context.Context, question, fallback string) (string, error) {
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	answer, err := p.read(ctx, question, false)
	return cmp.Or(answer, fallback), err
}

// askSecret does not let a terminal show the answer.
func (p *prompter) askSecret(ctx context.Context, question string, fallback config.Secret) (config.Secret, error) {
	if fallback.Reveal() != "" {
		question += " [unchanged]"
	}
	answer, err := p.read(ctx, question, true)
	return config.NewSecret(cmp.Or(answer, fallback.Reveal())), err
}

// confirm asks a question whose default is no.
func (p *prompter) confirm(ctx context.Context, question string) (yes bool, err error) {
	err = p.insist(ctx, func() error {
		answer, err := p.ask(ctx, question+" (yes or no)", "no")
		answer = strings.ToLower(answer)
		if yes = answer == "y" || answer == "yes"; err == nil && !yes && answer != "n" && answer != "no" {
			return usage("answer yes or no")
		}
		return err
	})
	return yes, err
}

// insist repeats a step that asks something until it succeeds, saying each time what was wrong.
func (p *prompter) insist(ctx context.Context, step func() error) error {
	for {
		err := step()
		switch {
		case ctx.Err() != nil:
			return errInterrupted
		case err == nil || p.silent || errors.Is(err, errInputEnded):
			return err
		}
		note("  %v", err)
	}
}

func (p *prompter) read(ctx context.Context, question string, hidden bool) (string, error) {
	if p.silent {
		return "", nil
	}
	_, _ = fmt.Fprint(stderr, printable(question)+": ")
	next := func() (string, error) { return p.input.ReadString('\n') }
	stdin := int(os.Stdin.Fd())
	terminal, notTerminal := term.GetState(stdin)
	if hidden && notTerminal == nil {
		defer func() { _ = term.Restore(stdin, terminal) }() // an interrupt would leave the echo off
		next = func() (string, error) {
			line, err := term.ReadPassword(stdin)
			return string(line), err
		}
	}

	// Reading cannot be cancelled, so an interrupt leaves it behind.
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = next()
		done <- err
	}()
	select {
	case <-ctx.Done():
		note("")
		return "", errInterrupted
	case err := <-done:
		if hidden || notTerminal != nil || err != nil {
			note("") // no echo has ended the line
		}
		if err != nil && (line == "" || !errors.Is(err, io.EOF)) {
			return "", errInputEnded
		}
		return strings.TrimSpace(line), nil
	}
}

// consent asks before a step that is hard to undo. Otherwise says what a refusal comes to.
func consent(ctx context.Context, question, otherwise string) error {
	p := prompter{input: bufio.NewReader(os.Stdin)}
	yes, err := p.confirm(ctx, question)
	switch {
	case errors.Is(err, errInputEnded):
		return usage("there was no answer, so %s; in a script, use --yes", otherwise)
	case err == nil && !yes:
		return errors.New(otherwise)
	}
	return err
}

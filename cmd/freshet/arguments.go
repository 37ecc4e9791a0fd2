package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"freshet/internal/connect"
	"freshet/internal/fault"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/internal/target"
	"freshet/internal/text"
)

// arguments checks that a verb has just the arguments that its Use line names.
func arguments(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	if len(args) == len(names) {
		return nil
	}
	cause := fmt.Sprintf("%s takes %s, but got %s", cmd.Name(), strings.Join(names, " and "), count(len(args), "argument"))
	if len(args) > len(names) {
		return fault.New(cause, fmt.Sprintf("put commas, not spaces, in a list, and quotes round a *; see `%s --help`", cmd.CommandPath()))
	}
	return fault.New(cause, fmt.Sprintf("give them, or a file that has the addresses with --config; see `%s --help`", cmd.CommandPath()))
}

var credentials = regexp.MustCompile(`(?i)(://[^:/]*:|jdbc:oracle:\w+:[^/@]+/).*(@)|(password=| in -p)\S*`)

// hidePasswords serves messages that quote the command line, where an address may stand in the wrong place.
func hidePasswords(message string) string {
	return credentials.ReplaceAllString(message, "${1}${3}***${2}")
}

// sourceFlags are the flags of every verb that takes a SOURCE.
type sourceFlags struct{ passwordFile string }

func (f *sourceFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.passwordFile, "password-file", "", "read the source's password from this `file`, for each new connection")
}

func (f *sourceFlags) dialer(address string) (connect.Dialer, error) {
	var password source.Secret
	if f.passwordFile != "" {
		password = func() (string, error) { return readSecret(f.passwordFile, "--password-file", "password") }
	}
	dial, err := connect.ToWith(address, password)
	if err != nil {
		return nil, usageError{err}
	}
	return dial, nil
}

const maxSecretFile = 64 << 10

// readSecret reads a file, if one is named, as editors save it: with or without a byte-order mark,
// line ends or blank lines. Spaces on the secret's own line are part of it.
func readSecret(path, flag, what string) (string, error) {
	if path == "" {
		return "", nil
	}
	cure := fmt.Sprintf("give %s a readable file that holds the %s on one line", flag, what)
	content, err := text.ReadFile(path, maxSecretFile)
	lines := strings.FieldsFunc(content, func(r rune) bool { return r == '\r' || r == '\n' })
	switch lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }); {
	case errors.Is(err, fs.ErrNotExist) && !strings.Contains(path, "/"): // it may be the secret itself
		return "", fault.New(fmt.Sprintf("cannot read the %s: the working directory has no file of the name that %s gives", what, flag), cure)
	case err != nil:
		return "", fault.New(fmt.Sprintf("cannot read the %s: %v", what, err), cure)
	case len(lines) == 0:
		return "", fault.New(path+" is empty", cure)
	case len(lines) > 1:
		return "", fault.New(path+" holds more than one line of text", cure)
	}
	return lines[0], nil
}

// namenode matches an address whose colon is a port's, so that a later @ belongs to the path.
var namenode = regexp.MustCompile(`^hdfs://[^/@]+:\d+/`)

// withTarget opens a TARGET for the length of a verb.
func withTarget(ctx context.Context, address string, use func(store.Store) error) error {
	if rest := namenode.ReplaceAllString(address, ""); hidePasswords(rest) != rest {
		return usageError{fault.New("the target has a password in it, like a source",
			"give the source first, and then the target: a folder, or hdfs://namenode:8020/path")}
	}
	st, err := target.Open(ctx, address)
	if err != nil {
		return err
	}
	defer st.Close()
	return use(st)
}

// withTable finds the TABLE of a verb that takes TARGET and TABLE.
func withTable(use func(*cobra.Command, store.Store, *table.Manifest) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		return withTarget(ctx, args[0], func(st store.Store) error {
			if _, err := target.Newest(ctx, st); err != nil {
				return err
			}
			m, err := table.Find(ctx, st, hidePasswords(args[1]))
			if err != nil {
				return err
			}
			return use(cmd, st, m)
		})
	}
}

func published(m *table.Manifest) (*table.Generation, error) {
	if m.Published == nil {
		return nil, fault.New(fmt.Sprintf("%s has not been published yet: it is %s", m.Name, m.State),
			"`freshet status` shows its progress, or what holds it up")
	}
	if m.Published.Form.Storage == table.None {
		return nil, fault.New("the target holds no rows: it was written with --format none", "read the table's topic")
	}
	return m.Published, nil
}

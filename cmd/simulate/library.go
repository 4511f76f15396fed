package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/sim/scenario"
)

func newList() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Name the built-in scenarios",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var list strings.Builder
			for _, name := range scenario.Names() {
				s, err := scenario.Builtin(name)
				if err != nil {
					return err
				}
				fmt.Fprintf(&list, "%-16s %s\n", name, s.About)
			}
			_, err := io.WriteString(cmd.OutOrStdout(), list.String())
			return err
		},
	}
}

func newShow() *cobra.Command {
	return &cobra.Command{
		Use:   "show SCENARIO",
		Short: "Print a built-in scenario's YAML, to start your own from",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			source, err := scenario.Source(args[0])
			if err != nil {
				return fmt.Errorf("%w: see `simulate list`", err)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), source)
			return err
		},
	}
}

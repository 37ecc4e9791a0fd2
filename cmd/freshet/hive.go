package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"freshet/internal/config"
	"freshet/internal/hadoop"
	"freshet/internal/mirror"
	"freshet/internal/mirror/announce"
	"freshet/internal/table"
	"freshet/sink/hive"
)

// addHiveFlags adds flags to run, and returns what completes the configuration once they are parsed.
func addHiveFlags(cmd *cobra.Command, c *mirror.Config) (complete func() error) {
	h, flags := &c.Hive, cmd.Flags()
	flags.Var(listFlag{&h.Metastores}, "hive", "make each mirror a table in the metastore at these `addresses`: thrift://host:9083, or auto to read hive-site.xml")
	flags.StringVar(&h.Database, "hive-database", "", "`name` of the tables' database in Hive (default: the source's database or schema)")
	flags.Var(nameFlag(&h.Tables, checkHiveTable), "hive-table", "`TABLE=NAME` gives a table another name in Hive; NAME may be database.table")
	flags.BoolVar(&h.Live, "live", false, "also keep a view TABLE_live in Hive, which is as fresh as --every however large the table")
	flags.BoolVar(&h.Spark3, "spark3", false, "for readers on Spark 2 or 3: do not mark timestamps without a zone as TIMESTAMP_NTZ")
	return func() error { return completeHive(h, c.Storage) }
}

// addLoginFlags adds the flags for Kerberos.
func addLoginFlags(flags *pflag.FlagSet) {
	flags.String("keytab", "", "log in to HDFS and Hive with this Kerberos keytab `file` (default: a delegation token, or the ticket cache)")
	flags.String("principal", "", "`name` to log in as, if the keytab has several")
	config.ForProcess(flags, "keytab", "principal")
}

// logIn applies the flags for Kerberos.
func logIn(cmd *cobra.Command) error {
	keytab, principal := cmd.Flag("keytab").Value.String(), cmd.Flag("principal").Value.String()
	if keytab == "" && principal != "" {
		return errors.New("--principal needs --keytab")
	}
	return hadoop.UseKeytab(keytab, principal)
}

func completeHive(h *announce.Settings, storage table.Storage) error {
	if slices.Equal(h.Metastores, []string{"none"}) {
		h.Metastores, h.Leave = nil, true
	}
	if h.Metastores == nil {
		if h.Database != "" || h.Tables != nil || h.Live || h.Spark3 {
			return errors.New("--hive-database, --hive-table, --live and --spark3 need --hive")
		}
		return nil
	}
	if h.Live && storage != table.Parquet {
		return errors.New("--live is for --format parquet; an Iceberg table is that fresh by itself")
	}
	if err := checkHiveName(h.Database); err != nil {
		return fmt.Errorf("--hive-database: %w", err)
	}
	_, err := hive.New(h.Metastores...)
	return err
}

// checkHiveName refuses a typed name that would have to be mapped to another.
func checkHiveName(name string) error {
	if hive.Identifier(name) != strings.ToLower(name) {
		return fmt.Errorf("%q is not a name that Hive takes: up to 100 ASCII letters, digits and underscores", name)
	}
	return nil
}

func checkHiveTable(name string) error {
	for _, part := range strings.SplitN(name, ".", 2) {
		if part == "" {
			return errors.New("write TABLE=NAME, or TABLE=DATABASE.NAME")
		}
		if err := checkHiveName(part); err != nil {
			return err
		}
	}
	return nil
}

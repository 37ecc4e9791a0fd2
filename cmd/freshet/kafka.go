package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"freshet/internal/mirror"
	"freshet/internal/mirror/feed"
	"freshet/internal/table"
	"freshet/internal/text"
	"freshet/sink/kafka"
	"freshet/sink/kafka/debezium"
)

const defaultBacklog = 10 << 30

// addKafkaFlags adds flags to run, and returns what completes the configuration once they are parsed.
func addKafkaFlags(cmd *cobra.Command, c *mirror.Config) (complete func() error) {
	settings := feed.Settings{Backlog: defaultBacklog, Send: true}
	var securityFile string
	flags := cmd.Flags()
	flags.Var(listFlag{&settings.Brokers}, "kafka", "also send rows and changes to the brokers at `host:port`, as Debezium would")
	flags.StringVar(&settings.Prefix, "kafka-prefix", "freshet", "the `name` that topics start with")
	flags.Var(nameFlag(&settings.Topics, nil), "kafka-topic", "`TABLE=NAME` for a topic of another name than PREFIX.NAMESPACE.TABLE")
	flags.StringVar((*string)(&settings.Format), "kafka-format", string(debezium.JSON), "`kind` of message: json, json-schemas or avro")
	flags.StringVar(&settings.Registry, "kafka-registry", "", "`URL` of the schema registry, for Avro")
	flags.StringVar(&securityFile, "kafka-config", "", "`file` of TLS and SASL settings, as kcat takes them")
	flags.Var(sizeFlag{&settings.Backlog}, "kafka-backlog", "the most changes to keep for Kafka; past it, topics are filled again")
	return func() (err error) {
		if settings.Brokers == nil {
			return withoutKafka(cmd, c.Storage)
		}
		if c.Keeps() {
			return errors.New("--kafka fills topics from the mirror, so that must hold the source's rows: " +
				"leave out --mode and --deletes, or feed Kafka from a second target with --format none")
		}
		if securityFile != "" {
			if settings.Security, err = readSecurity(securityFile); err != nil {
				return fmt.Errorf("--kafka-config: %w", err)
			}
		}
		c.Feed = settings
		return settings.Validate()
	}
}

func withoutKafka(cmd *cobra.Command, storage table.Storage) error {
	if storage == table.None {
		return errors.New("--format none keeps no rows, so it needs --kafka")
	}
	for name := range strings.FieldsSeq("prefix topic format registry config backlog") {
		if cmd.Flags().Changed("kafka-" + name) {
			return fmt.Errorf("--kafka-%s needs --kafka", name)
		}
	}
	return nil
}

func readSecurity(file string) (kafka.Security, error) {
	settings, err := text.ReadFile(file, maxSecretFile)
	if err != nil {
		return kafka.Security{}, err
	}
	return kafka.ParseSecurity(settings)
}

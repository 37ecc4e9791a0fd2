package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"freshet/test/servers"
)

// The steady stream: 5,000 changes a second.
const (
	pulseRows  = 25
	pulseEvery = 5 * time.Millisecond
	// warmUp is the part of it that is not measured, while Freshet starts.
	warmUp = 3 * time.Second
)

var kafkaSeconds = flag.Int("kafka-seconds", 20, "how long the kafka suite keeps up its stream of changes")

func init() { suites["kafka"] = onChosen(changing("Kafka", feedKafka)) }

// A feeding is a trial with a broker, and a consumer of the table's topic.
type feeding struct {
	*changer
	broker   *servers.Broker
	consumer *kgo.Client
}

func feedKafka(ctx context.Context, c *changer) (err error) {
	f := &feeding{changer: c}
	if f.broker, err = servers.LaunchKafka(servers.KafkaOptions{Java: []string{"-Xms1g", "-Xmx1g"}}); err != nil {
		return err
	}
	defer f.broker.Close()
	f.consumer, err = kgo.NewClient(kgo.SeedBrokers(f.broker.Address), kgo.DisableClientMetrics(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(256<<10))
	if err != nil {
		return err
	}
	defer f.consumer.Close()
	if err := f.measure(ctx, "First copy into the topic", f.rows, nil); err != nil {
		return err
	}
	var peer *debezium
	if *withPeers {
		peer = f.primeDebezium(ctx)
	}
	if _, err := f.commitAll(ctx, f.changes/changesPerTransaction, 0); err != nil {
		return err
	}
	if err := f.measure(ctx, fmt.Sprintf("Backlog of %s changes", humanize.Comma(int64(f.changes))), f.changes, peer); err != nil {
		return err
	}
	return f.latency(ctx)
}

func (f *feeding) args(more ...string) []string {
	return f.runArgs("none", append(more, "--kafka", f.broker.Address)...)
}

// measure times a run with --once, and checks that a consumer then gets so many events.
func (f *feeding) measure(ctx context.Context, work string, events int, peer *debezium) error {
	ours := f.once("Freshet: committed in Kafka as JSON", func() (result, error) { return freshet(ctx, f.args("--once")...) })
	var others []result
	if peer != nil {
		others = append(others, f.once("Debezium: only encoded, no start-up", func() (result, error) { return peer.encode(ctx) }))
	}
	if report(work, ours, others); ours.err != nil {
		return ours.err
	}
	f.consumer.AddConsumeTopics("freshet." + f.db.Namespace + "." + table)
	return f.consume(ctx, events, func([]byte) {})
}

func (d *debezium) encode(ctx context.Context) (result, error) {
	if d.err != nil {
		return result{}, d.err
	}
	r, err := d.jdk(ctx, "java", append([]string{d.trial.path("scripts", "JsonBacklog.java"), strconv.Itoa(d.trial.changes)}, d.settings()...)...)
	if err == nil {
		_, err = fmt.Sscan(r.printed, &r.wall, &r.cpu)
	}
	return r, err
}

// consume visits the next events, not counting tombstones.
func (f *feeding) consume(ctx context.Context, events int, visit func(value []byte)) error {
	for events > 0 {
		pollCtx, cancel := context.WithTimeout(ctx, time.Minute)
		fetches := f.consumer.PollFetches(pollCtx)
		cancel()
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("the topic lacks %d events: %w", events, err)
		}
		for r := range fetches.RecordsAll() {
			if r.Value != nil {
				events--
				visit(r.Value)
			}
		}
	}
	if events < 0 {
		return fmt.Errorf("the topic has %d events too many", -events)
	}
	return nil
}

// latency measures from the source's time of each commit to a read_committed consumer.
func (f *feeding) latency(ctx context.Context) error {
	writer := exec.CommandContext(ctx, *freshetPath, f.args("--roll", "20ms")...)
	if err := writer.Start(); err != nil {
		return err
	}
	defer func() { _, _ = writer.Process.Kill(), writer.Wait() }()
	began, pulses := time.Now(), int((warmUp+time.Duration(*kafkaSeconds)*time.Second)/pulseEvery)
	var delays []time.Duration
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error { return f.pulse(ctx, began, pulses) })
	tasks.Go(func() error {
		return f.consume(ctx, pulses*pulseRows, func(value []byte) {
			if committed := commitTime(value); committed.Sub(began) > warmUp {
				delays = append(delays, time.Since(committed))
			}
		})
	})
	if err := tasks.Wait(); err != nil || len(delays) == 0 {
		return errors.Join(err, errors.New("no delay was measured"))
	}
	slices.Sort(delays)
	at := func(percent int) time.Duration { return delays[(len(delays)-1)*percent/100].Round(time.Millisecond) }
	fmt.Printf("\nAt %.0f changes a second with --roll 20ms, from commit to consumer: p50 %s, p99 %s, most %s.\n",
		float64(pulses*pulseRows)/time.Since(began).Seconds(), at(50), at(99), at(100))
	return nil
}

// pulse updates the first rows of the table at a steady rate.
func (f *feeding) pulse(ctx context.Context, began time.Time, pulses int) error {
	var keys []byte
	rows, err := f.db.QueryContext(ctx, fmt.Sprintf("SELECT id FROM %s ORDER BY id LIMIT %d", table, pulseRows))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key string
		if err := rows.Scan(&key); err != nil {
			return err
		}
		keys = fmt.Appendf(keys, ",'%s'", key)
	}
	err = rows.Err()
	for i := 0; i < pulses && err == nil; i++ {
		time.Sleep(time.Until(began.Add(time.Duration(i) * pulseEvery)))
		_, err = f.db.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET part_id = part_id + 1 WHERE id IN (%s)", table, keys[1:]))
	}
	return err
}

// commitTime reads source.ts_us, which comes before the envelope's own.
func commitTime(value []byte) time.Time {
	_, rest, _ := bytes.Cut(value, []byte(`"ts_us":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	micros, _ := strconv.ParseInt(string(digits), 10, 64)
	return time.UnixMicro(micros)
}

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"freshet/test/servers"
)

// toasted makes the table t as fill does, with values that PostgreSQL leaves out of updates.
func toasted(db *database, rows int) {
	db.exec("CREATE TABLE t (id bigint PRIMARY KEY, n bigint, rate decimal(20, 12), pad text)")
	if db.postgres() {
		db.exec("ALTER TABLE t ALTER pad SET STORAGE EXTERNAL")
	}
	db.exec("INSERT INTO t SELECT n, 0, 0.5, REPEAT(CONCAT(n, '.'), 1200) FROM ${series %d}", rows)
}

func TestKafkaGetsEachChangeOnceThroughKills(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		const rows = 200
		db := newDatabase(t, kind)
		toasted(db, rows)
		k := newTopics(db, servers.StartKafka(t, servers.KafkaOptions{Killable: true}))
		writer := k.start()
		k.awaitReplay("t")

		// Every change adds one to its row's n.
		var changes atomic.Int64
		// By the time that these arrive, the rows that unchanged values are taken from are on record.
		db.exec("UPDATE t SET n = n + 1")
		changes.Add(rows)
		k.awaitReplay("t")
		stop := repeat(t, 5*time.Millisecond, func() error {
			also := []string{"", "", "", ", id = -id", ", pad = REPEAT(CONCAT(n, '-'), 1200)"}[rand.IntN(5)]
			_, err := db.Exec(fmt.Sprintf("UPDATE t SET n = n + 1%s WHERE abs(id) %% 50 = %d", also, rand.IntN(50)))
			changes.Add(rows / 50)
			return err
		})
		for round := range 8 {
			time.Sleep(rand.N(900 * time.Millisecond))
			if round == 3 {
				k.broker.Kill()
				check(t, k.broker.Start())
			} else {
				writer.kill()
				writer = k.start()
			}
		}
		stop()

		r := k.awaitReplay("t")
		if got := r.counts["u"] + r.counts["c"]; int64(got) != changes.Load() || r.counts["r"] != rows || r.counts["d"] != r.counts["c"] {
			t.Errorf("after %d changes, the topic has %v", changes.Load(), r.counts)
		}
		for id, events := range r.events {
			for i, e := range events {
				if e.Op != "u" && e.Op != "d" {
					continue
				}
				previous := events[i-1].After
				if e.Op == "u" && (e.After.N != previous.N+1 || len(e.After.Pad) < 2400) || !db.postgres() && *e.Before != *previous {
					t.Fatalf("key %d: %.60v and %.60v follow %.60v", id, e.Before, e.After, previous)
				}
			}
		}
	})
}

func TestKafkaFencesAPausedWriter(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.fill("t", 10)
	k := newTopics(db, servers.Kafka(t))
	paused := k.start()
	k.awaitReplay("t")
	db.exec("UPDATE t SET n = n + 1")
	time.Sleep(rand.N(40 * time.Millisecond))
	paused.signal(syscall.SIGSTOP)
	k.start()
	db.exec("UPDATE t SET n = n + 1")
	k.awaitReplay("t")
	paused.signal(syscall.SIGCONT)
	paused.awaitLog("standing by")
	db.exec("UPDATE t SET n = n + 1")
	k.awaitCounts("t", map[string]int{"r": 10, "u": 30})
}

func TestKafkaReplaysToTheTableAfterEachRefill(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.fill("t", 3000)
	k := newTopics(db, servers.Kafka(t))
	mirrorOnly := newTargetAt(k.location, db)
	mirrorOnly.once()
	k.once()
	k.requireCopies("t", 1)
	k.awaitCounts("t", map[string]int{"r": 3000})

	// What happens while Kafka is off is not kept.
	db.exec("DELETE FROM t WHERE id > 100")
	mirrorOnly.once()
	writer := k.start()
	k.awaitCounts("t", map[string]int{"r": 3100, "": 2900})

	db.rewrite("t", 2)
	k.awaitCounts("t", map[string]int{"r": 3200, "": 2900})

	db.exec("TRUNCATE t; INSERT INTO t (id, n) VALUES (1, 1), (5000, 1)")
	k.awaitCounts("t", map[string]int{"r": 3200, "t": 1, "": 3001, "c": 2})

	writer.stop()
	deleteTopic(t, k, "t")
	k.once()
	k.awaitCounts("t", map[string]int{"r": 2})

	db.exec("DELETE FROM t WHERE id = 1")
	k.once("--kafka-topic", "t="+k.prefix+".elsewhere")
	k.once()
	k.awaitCounts("t", map[string]int{"r": 3, "": 1})
}

func admin(t *testing.T, broker *servers.Broker) *kadm.Client {
	client, err := kadm.NewOptClient(kgo.SeedBrokers(broker.Address), kgo.DisableClientMetrics())
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// deleteTopic returns when the broker has heard of it from the controller.
func deleteTopic(t *testing.T, k *topics, table string) {
	_, err := admin(t, k.broker).DeleteTopic(t.Context(), k.topic(table))
	check(t, err)
	eventually(t, func() error {
		if listed, err := admin(t, k.broker).ListTopics(t.Context()); err != nil || listed.Has(k.topic(table)) {
			return fmt.Errorf("the topic is still listed: %w", err)
		}
		return nil
	})
}

func TestKafkaOutageLeavesTheMirrorAlone(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.fill("t", 100)
	k := newTopics(db, servers.StartKafka(t, servers.KafkaOptions{Killable: true}), "--kafka-backlog", "1")
	k.once()
	k.broker.Kill()
	writer := k.start()
	for range 3 {
		db.change("t")
		k.awaitEqual(writer)
	}
	db.exec("DELETE FROM t WHERE id > 50")
	k.awaitEqual(writer)
	writer.await(func() error {
		segments := 0
		for _, file := range k.listFiles() {
			if strings.Contains(file, "segments/") {
				segments++
			}
		}
		if segments > 2 {
			return fmt.Errorf("%d segments are kept", segments)
		}
		return nil
	})
	k.awaitOutlet(writer, "kafka", true)
	check(t, k.broker.Start())
	k.awaitCounts("t", map[string]int{"r": 150, "": 50})
	k.awaitOutlet(writer, "kafka", false)
}

func TestKafkaAloneReadsUnchangedValuesFromTheSource(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	toasted(db, 50)
	k := newTopics(db, servers.Kafka(t), "--format", "none")
	k.once()
	db.exec("UPDATE t SET n = 1; UPDATE t SET id = -id WHERE id < 6; DELETE FROM t WHERE id = 50")
	if p := k.once(); !p.logged("updates=1") {
		t.Errorf("want a warning of the update whose value went with its row, from %s", p)
	}
	k.awaitCounts("t", map[string]int{"r": 50, "u": 49, "d": 6, "": 6, "c": 5})
	for _, file := range k.listFiles() {
		if strings.HasSuffix(file, ".parquet") {
			t.Errorf("the target holds %s", file)
		}
	}

	deleteTopic(t, k, "t")
	k.start()
	k.awaitCounts("t", map[string]int{"r": 49})

	// The topic is all that readers have, so wait waits for it.
	records := func() (n int64) {
		ends, err := admin(t, k.broker).ListEndOffsets(t.Context(), k.topic("t"))
		check(t, err)
		ends.Each(func(end kadm.ListedOffset) { n += end.Offset })
		return n
	}
	before := records()
	db.exec("DELETE FROM t")
	k.wait().exits(0)
	if n := records() - before; n < 2*49 {
		t.Errorf("after wait the topic has %d records of 49 deletes and their tombstones", n)
	}
}

func TestKafkaGetsUnchangedValuesAsTheyWere(t *testing.T) {
	onEach(t, available(servers.Postgres18), func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		toasted(db, 5000) // more than is mended at once
		k := newTopics(db, servers.Kafka(t), "--memory", "128MiB")
		k.once()
		was := k.images("t")
		db.exec("UPDATE t SET n = 1; UPDATE t SET id = -id WHERE id < 9; UPDATE t SET n = 2 WHERE id < 99")
		db.exec("UPDATE t SET pad = 'new' WHERE id %% 2 = 0; DELETE FROM t WHERE id %% 3 = 0")
		k.once()
		for id, events := range k.awaitReplay("t").events {
			if e := events[min(1, len(events)-1)]; e.After == nil || e.After.Pad != was[max(id, -id)].Pad {
				t.Fatalf("the first update of key %d is %s %.60v", id, e.Op, e.After)
			}
		}
	})
}

func TestKafkaStopsAtARecordThatIsTooLarge(t *testing.T) {
	onEach(t, available(servers.Postgres18), func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.fill("t", 10)
		db.fill("other", 10)
		k := newTopics(db, servers.Kafka(t))
		k.once()
		db.exec("UPDATE t SET n = 1; UPDATE t SET pad = REPEAT('x', 2000000) WHERE id = 7; UPDATE t SET pad = 'y'")
		db.change("other")
		stopped := k.start("--once")
		if stopped.exits(1); !stopped.logged(`the key {"id":7}`) || !stopped.logged("--add-config max.message.bytes=") {
			t.Fatalf("want the key and the cure from %s", stopped)
		}
		k.awaitReplay("other")
		k.requireEqual()

		k.start().awaitLog("topic stopped")
		allow(t, k, "t", 3_000_000)
		k.awaitCounts("t", map[string]int{"r": 10, "u": 21})
	})
}

func TestKafkaRefusesAnotherSourcesTopic(t *testing.T) {
	onEach(t, available(servers.Postgres18), func(t *testing.T, kind servers.Kind) {
		first, second := newDatabase(t, kind), newDatabase(t, kind)
		first.fill("t", 10)
		second.fill("t", 1)
		k := newTopics(first, servers.Kafka(t))
		k.once()
		intruder := newTarget(second, k.kafkaFlags()...).start("--once")
		if intruder.exits(1); !intruder.logged("--kafka-prefix") {
			t.Fatalf("want the cure from %s", intruder)
		}
		k.awaitCounts("t", map[string]int{"r": 10})
	})
}

func TestKafkaFlagsAreChecked(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{
		"--format none":                              "needs --kafka",
		"--kafka-prefix p":                           "needs --kafka",
		"--kafka 127.0.0.1":                          "host:port",
		"--kafka 127.0.0.1:1 --mode history":         "second target",
		"--kafka 127.0.0.1:1 --kafka-format avro":    "--kafka-registry",
		"--kafka 127.0.0.1:1 --kafka-topic t=a/b":    "cannot name a topic",
		"--kafka 127.0.0.1:1 --kafka-config nowhere": "no such file",
	} {
		p := freshet(t, append([]string{"run", "postgres://u@127.0.0.1:1/d", t.TempDir()}, strings.Fields(flags)...)...)
		if p.exits(2); !p.logged(want) {
			t.Errorf("want %q from %s", want, p)
		}
	}
}

func TestKafkaResumesAFillFromRowsThatAreNoLongerPublished(t *testing.T) {
	t.Parallel()
	const rows = 60_000
	db := newDatabase(t, anyServer)
	db.exec("CREATE TABLE t (id bigint PRIMARY KEY, n bigint, pad text)")
	db.exec("INSERT INTO t SELECT n, 0, CASE WHEN n = %d THEN REPEAT('x', 1100000) END FROM ${series %d}", rows/2, rows)
	k := newTopics(db, servers.Kafka(t))
	k.start("--once").exits(1) // at the large row, half way
	db.exec("UPDATE t SET n = 1 WHERE id IN (1, %d)", rows)
	k.start("--once").exits(1)
	k.requireEqual()

	allow(t, k, "t", 2_000_000)
	k.once()
	k.awaitCounts("t", map[string]int{"r": rows, "u": 2})
}

func allow(t *testing.T, k *topics, table string, bytes int) {
	limit := []kadm.AlterConfig{{Name: "max.message.bytes", Value: new(fmt.Sprint(bytes))}}
	client := admin(t, k.broker)
	_, err := client.AlterTopicConfigs(t.Context(), limit, k.topic(table))
	check(t, err)
	inForce := func(c kadm.Config) bool { return c.Key == limit[0].Name && c.MaybeValue() == *limit[0].Value }
	eventually(t, func() error {
		if topics, err := client.DescribeTopicConfigs(t.Context(), k.topic(table)); err != nil || !slices.ContainsFunc(topics[0].Configs, inForce) {
			return fmt.Errorf("the broker has not heard of the limit: %w", err)
		}
		return nil
	})
}

func TestKafkaIsFilledAgainAfterARepair(t *testing.T) {
	onEach(t, available(servers.MySQL84), func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.fill("t", 10)
		k := newTopics(db, servers.Kafka(t), "--format", "iceberg")
		k.once()
		db.exec("UPDATE t SET n = 1 WHERE id < 4")
		k.once()
		db.exec("SET sql_log_bin = 0; DELETE FROM t WHERE id = 5; SET sql_log_bin = 1")
		freshet(t, "verify", db.URL, k.address, "--repair")
		k.once()
		k.awaitCounts("t", map[string]int{"r": 19, "u": 3, "": 1})
	})
}

func TestKafkaGetsWhatMasksAndFiltersLeave(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		toasted(db, 10)
		db.exec("CREATE VIEW kept AS SELECT * FROM t WHERE n < 5")
		k := newTopics(db, servers.Kafka(t), "--mask", "rate:null", "--where", "t=n < 5")
		k.once()
		// Row 1 comes back with a value that it got outside.
		db.exec("UPDATE t SET n = 9 WHERE id < 3; UPDATE t SET pad = REPEAT('o', 5000) WHERE id = 1; UPDATE t SET n = 1 WHERE id <> 2")
		k.once()
		r, err := k.replay("t")
		if check(t, err); !maps.Equal(r.rows, k.images("kept")) {
			t.Errorf("the topic has %.30v", r.rows)
		}
		if before := r.events[3][1].Before; !db.postgres() && before == nil {
			t.Error("an update has no old image")
		}
		for _, m := range k.mustConsume(k.topic("t")) {
			if strings.Contains(string(m.Value), `"rate":"`) {
				t.Fatalf("a masked value in %.200s", m.Value)
			}
		}
	})
}

func TestKafkaAloneFindsUnchangedValuesByAHashedKey(t *testing.T) {
	onEach(t, available(servers.Postgres18), func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		toasted(db, 20)
		k := newTopics(db, servers.Kafka(t), "--format", "none", "--mask", "id:hash", "--mask-key-file", keyFile(t, maskKey))
		k.once()
		db.exec("UPDATE t SET n = id WHERE id > 15")
		k.once()
		rows, updates := k.images("t"), 0
		for _, m := range k.mustConsume(k.topic("t")) {
			var e struct {
				Op    string
				After struct {
					N   int64
					Pad string
				}
			}
			if check(t, json.Unmarshal(m.Value, &e)); e.Op == "u" && e.After.Pad == rows[e.After.N].Pad {
				updates++
			}
		}
		if updates != 5 {
			t.Errorf("%d of 5 updates have their row's value", updates)
		}
	})
}

package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	kafkaRecipe = "kafka=from_maven org.apache.kafka:kafka_2.13:4.4.0 org.slf4j:slf4j-simple:1.7.36"

	// A short lease lets a killed broker start again without waiting out its former self.
	brokerLease   = 4 * time.Second
	kafkaSettings = `process.roles=%s
node.id=%d
listeners=%s
log.dirs=data-%[2]d
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL
controller.listener.names=CONTROLLER
controller.quorum.voters=1@%[4]s
auto.create.topics.enable=false
num.partitions=3
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=262144
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=%[5]d
`
)

var quickJava = []string{"-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}

var sharedBroker = sync.OnceValues(func() (*Broker, error) { return closedByMain(LaunchKafka(KafkaOptions{})) })

// A Broker is a Kafka cluster of one node. New topics get three partitions.
type Broker struct {
	// Address takes anyone, in plain text, and Secure is that of KafkaOptions.Protocol.
	Address, Secure string

	options    KafkaOptions
	home       string
	scratch    *scratch
	proc       *process
	controller *process
	killed     time.Time
}

// KafkaOptions adjust [LaunchKafka].
type KafkaOptions struct {
	// Killable keeps the controller in a process of its own. A node that is both comes back
	// leading by its stale metadata, and was seen to end a transaction without its markers.
	Killable bool
	// Protocol is empty, or SASL_SSL for a second listener.
	Protocol string
	// Settings are further lines of server.properties, and Format further arguments to kafka-storage.
	Settings, Format []string
	// Java holds flags for the JVM, in place of those that favour a quick start.
	Java []string
}

// LaunchKafka starts an empty broker and returns when it serves. The caller closes it.
func LaunchKafka(options KafkaOptions) (b *Broker, err error) {
	if options.Java == nil {
		options.Java = quickJava
	}
	b = &Broker{options: options}
	if b.home, err = Install(kafkaRecipe); err != nil {
		return nil, err
	}
	if b.scratch, err = newScratch(); err != nil {
		return nil, err
	}
	if err = b.format(); err == nil {
		err = b.Start()
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("start Kafka: %w", err)
	}
	return b, nil
}

func (b *Broker) format() error {
	var ports [3]int
	for i := range ports {
		var err error
		if ports[i], err = freePort(); err != nil {
			return err
		}
	}
	var listener string
	if b.Address = loopback(ports[0]); b.options.Protocol != "" {
		// By name, as certificates and Kerberos principals have it.
		b.Secure = fmt.Sprint("localhost:", ports[2])
		listener = fmt.Sprintf(",%s://%s", b.options.Protocol, b.Secure)
	}
	listeners, quorum := "PLAINTEXT://"+b.Address+listener, loopback(ports[1])
	if !b.options.Killable {
		return b.formatNode("server", "broker,controller", 1, listeners+",CONTROLLER://"+quorum, quorum)
	}
	err := errors.Join(b.formatNode("controller", "controller", 1, "CONTROLLER://"+quorum, quorum), b.formatNode("server", "broker", 2, listeners, quorum))
	if err == nil {
		b.controller, err = spawn(b.java("kafka.Kafka", "controller.properties"), filepath.Join(b.scratch.path(), "controller.log"), syscall.SIGKILL)
	}
	return err
}

func (b *Broker) formatNode(name, roles string, id int, listeners, quorum string) error {
	settings := fmt.Sprintf(kafkaSettings, roles, id, listeners, quorum, brokerLease.Milliseconds()) + strings.Join(b.options.Settings, "\n")
	if err := os.WriteFile(filepath.Join(b.scratch.path(), name+".properties"), []byte(settings), 0o600); err != nil {
		return err
	}
	format := []string{"kafka.tools.StorageTool", "format", "-t", "ZnJlc2hldC10ZXN0LTAwMQ", "-c", name + ".properties"}
	return run(b.java(append(format, b.options.Format...)...))
}

func (b *Broker) java(args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(b.home, "bin", "java"), b.options.Java...)
	cmd.Args = append(cmd.Args, "-XX:-UsePerfData", "-Djava.io.tmpdir="+b.scratch.path(), "-cp", filepath.Join(b.home, "lib", "*"))
	cmd.Args, cmd.Dir = append(cmd.Args, args...), b.scratch.path()
	return cmd
}

// Start starts a broker that was killed, on the same ports and data.
func (b *Broker) Start() (err error) {
	time.Sleep(time.Until(b.killed.Add(brokerLease))) // for the controller to notice
	log := filepath.Join(b.scratch.path(), "server.log")
	if err := os.RemoveAll(log); err != nil {
		return err
	}
	if b.proc, err = spawn(b.java("kafka.Kafka", "server.properties"), log, syscall.SIGKILL); err != nil {
		return err
	}
	return await(b.proc.logged("Kafka Server started", 1), b.proc)
}

// Kill ends the broker as a crash would.
func (b *Broker) Kill() {
	if b.proc != nil {
		b.proc.kill()
		b.killed = time.Now()
	}
}

// Close ends the broker and removes its data.
func (b *Broker) Close() {
	if b.Kill(); b.controller != nil {
		b.controller.kill()
	}
	b.scratch.remove()
}

// Kafka returns this process's one broker, starting it at first use.
func Kafka(t testing.TB) *Broker {
	t.Helper()
	return need(t, sharedBroker)
}

// StartKafka returns a broker for this test alone.
func StartKafka(t testing.TB, options KafkaOptions) *Broker {
	t.Helper()
	b := need(t, func() (*Broker, error) { return LaunchKafka(options) })
	t.Cleanup(b.Close)
	return b
}

var kcatHome = sync.OnceValues(func() (string, error) { return Install("kcat=from_debian kcat") })

// Kcat returns a command that runs kcat, a consumer built on librdkafka.
func Kcat(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	root := filepath.Join(need(t, kcatHome), "root")
	libraries, _ := filepath.Glob(filepath.Join(root, "usr", "lib", "*-linux-gnu"))
	cmd := exec.Command(filepath.Join(root, "usr", "bin", "kcat"), args...)
	cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+strings.Join(libraries, ":"))
	return cmd
}

package servers

import (
	"bufio"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var (
	//go:embed hbase/pom.xml
	hbasePOM []byte
	//go:embed hbase/Client.java
	hbaseClient []byte

	sharedHBase = sync.OnceValues(func() (*HBase, error) { return closedByMain(LaunchHBase()) })
)

// HBase is a master, a region server and ZooKeeper in one process, with HBase's own client beside them.
type HBase struct {
	*jvm
	// Quorum is ZooKeeper's address, and ConfDir holds hbase-site.xml.
	Quorum, ConfDir string

	asking  sync.Mutex
	orders  io.WriteCloser
	answers *bufio.Scanner
}

// SharedHBase returns this process's one HBase, starting it at first use.
func SharedHBase(t testing.TB) *HBase {
	t.Helper()
	return need(t, sharedHBase)
}

// LaunchHBase starts an empty HBase. The caller closes it.
func LaunchHBase(javaFlags ...string) (*HBase, error) {
	home, err := installPOM("hbase", hbasePOM)
	if err != nil {
		return nil, err
	}
	j, err := newJVM(home, filepath.Join(home, "lib", "*"))
	if err != nil {
		return nil, err
	}
	j.flags = javaFlags
	for _, opened := range []string{"java.nio", "sun.nio.ch", "java.lang", "jdk.internal.misc"} {
		j.flags = append(j.flags, "--add-opens=java.base/"+opened+"=ALL-UNNAMED")
	}
	h := &HBase{jvm: j, ConfDir: j.path("conf")}
	for _, step := range []func() error{h.configure, h.startServer, h.startClient} {
		if err := step(); err != nil {
			h.Close()
			return nil, fmt.Errorf("start HBase: %w", err)
		}
	}
	return h, nil
}

func (h *HBase) configure() error {
	zooKeeper, err := freePort()
	h.Quorum = loopback(zooKeeper)
	return errors.Join(err, h.write("Client.java", hbaseClient),
		h.write("log4j.properties", []byte(hadoopLogging+"\nlog4j.logger.org.apache.hadoop.hbase.master.HMaster=INFO\n")),
		h.write("hbase-site.xml", hadoopXML(map[string]string{
			"hbase.tmp.dir":                          h.path("data"),
			"hbase.unsafe.stream.capability.enforce": "false",
			"hbase.wal.provider":                     "filesystem",
			"hbase.zookeeper.quorum":                 "127.0.0.1",
			"hbase.zookeeper.property.clientPort":    strconv.Itoa(zooKeeper),
			"hbase.master.port":                      "0",
			"hbase.master.hostname":                  "localhost",
			"hbase.master.ipc.address":               "127.0.0.1",
			"hbase.master.info.port":                 "-1",
			"hbase.regionserver.port":                "0",
			"hbase.unsafe.regionserver.hostname":     "localhost",
			"hbase.regionserver.ipc.address":         "127.0.0.1",
			"hbase.regionserver.info.port":           "-1",
			// The defaults give up on a busy machine.
			"hbase.master.start.timeout.localHBaseCluster": "600000",
			"hbase.master.init.timeout.localHBaseCluster":  "600000",
			"zookeeper.session.timeout":                    "600000",
			"hbase.zookeeper.property.tickTime":            "30000",
		})))
}

func (h *HBase) startServer() error {
	p, err := h.start("hbase", "-Xmx1g", "org.apache.hadoop.hbase.master.HMaster", "start")
	if err != nil {
		return err
	}
	return await(p.logged("Master has completed initialization", 1), p)
}

// startClient starts a program that ends when its input does, and so with this process.
func (h *HBase) startClient() (err error) {
	cmd := h.command("-Xmx256m", h.path("conf", "Client.java"))
	if h.orders, err = cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	h.answers = bufio.NewScanner(answers)
	h.answers.Buffer(nil, 64<<20)
	return cmd.Start()
}

// Close ends the server and the client, and removes the data.
func (h *HBase) Close() {
	if h.orders != nil {
		_ = h.orders.Close()
	}
	h.jvm.Close()
}

// Ask gives HBase's own client one of the orders in hbase/Client.java, and returns the lines of its answer.
func (h *HBase) Ask(words ...string) (lines []string, err error) {
	h.asking.Lock()
	defer h.asking.Unlock()
	if _, err := fmt.Fprintln(h.orders, strings.Join(words, " ")); err != nil {
		return nil, err
	}
	for h.answers.Scan() {
		if line := h.answers.Text(); line == "" {
			return lines, err
		} else if failure, failed := strings.CutPrefix(line, "! "); failed {
			err = errors.New(failure)
		} else {
			lines = append(lines, line)
		}
	}
	return nil, errors.Join(errors.New("HBase's client has ended"), h.answers.Err())
}

// Scan returns a table's values, by "row family:qualifier".
func (h *HBase) Scan(table string) (map[string]string, error) {
	lines, err := h.Ask("scan", table)
	cells := map[string]string{}
	for _, line := range lines {
		var parts [3][]byte
		for i, part := range strings.Split(line, " ") {
			parts[i], _ = base64.StdEncoding.DecodeString(part)
		}
		cells[string(parts[0])+" "+string(parts[1])] = string(parts[2])
	}
	return cells, err
}

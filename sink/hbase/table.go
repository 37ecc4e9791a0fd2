// Package hbase writes rows to a column family of HBase, as Sqoop lays them out.
package hbase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase"

	"freshet/internal/fault"
	"freshet/internal/hadoop"
)

const (
	dialTimeout = 10 * time.Second
	// patience outlasts the move of a region, and the recovery of a server's.
	patience = 2 * time.Minute

	maxCellKey = "hbase.server.keyvalue.maxsize"
	sizeCure   = "leave the column out, or raise " + maxCellKey + " on the servers and for Freshet"
)

// Cluster says where HBase is.
type Cluster struct {
	// Quorum holds ZooKeeper's servers, as host:port, and Root is HBase's node there.
	Quorum []string
	Root   string
	// MaxCell is the size of the largest cell that its servers take, or 0 for any.
	MaxCell int
}

// Locate finds the cluster in the settings that HBase's own client reads.
func Locate(site hadoop.Site) (Cluster, error) {
	if how := site["hbase.security.authentication"]; how != "" && !strings.EqualFold(how, "simple") {
		return Cluster{}, fault.New(fmt.Sprintf("hbase.security.authentication is %s, and Freshet cannot log in to HBase", how),
			"import to a directory, and load that with HBase's ImportTsv")
	}
	c := Cluster{Root: cmp.Or(site["zookeeper.znode.parent"], "/hbase"), MaxCell: 10 << 20}
	if size, err := strconv.Atoi(site[maxCellKey]); err == nil {
		c.MaxCell = max(size, 0)
	}
	for server := range strings.SplitSeq(cmp.Or(site["hbase.zookeeper.quorum"], "localhost"), ",") {
		server = strings.TrimSpace(server)
		if _, _, err := net.SplitHostPort(server); err != nil {
			server = net.JoinHostPort(strings.Trim(server, "[]"), cmp.Or(site["hbase.zookeeper.property.clientPort"], "2181"))
		}
		c.Quorum = append(c.Quorum, server)
	}
	return c, nil
}

func (c Cluster) String() string { return strings.Join(c.Quorum, ",") }

// reach reports a wrong address, which the client would try for ever.
func (c Cluster) reach(ctx context.Context) (err error) {
	for _, server := range c.Quorum {
		var conn net.Conn
		if conn, err = (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", server); err == nil {
			return conn.Close()
		}
	}
	return fault.New(fmt.Sprintf("HBase's ZooKeeper does not answer at %s: %v", c, err),
		"set HBASE_CONF_DIR to the folder of hbase-site.xml, or give -D hbase.zookeeper.quorum=HOST:PORT")
}

var silence sync.Once

func (c Cluster) options() []gohbase.Option {
	silence.Do(func() { logrus.SetOutput(io.Discard) })
	// With a queue of one the client sends each call at once. Ours are batches already.
	return []gohbase.Option{gohbase.ZookeeperRoot(c.Root), gohbase.EffectiveUser(hadoop.SimpleUser()), gohbase.RpcQueueSize(1)}
}

// client is what gohbase's client is, though its interface does not say so.
type client interface {
	gohbase.RPCClient
	Close()
}

// A Table is one column family of a table. It is safe for concurrent use.
type Table struct {
	cluster      Cluster
	name, family string
	client       client
	made         bool

	mu sync.Mutex
	// cuts are the keys at which regions have been seen to end, in order.
	cuts [][]byte
}

// Open returns a table, whose name may start with "namespace:". It connects when it is first used.
func Open(c Cluster, name, family string) *Table {
	return &Table{
		cluster: c, name: strings.TrimPrefix(name, defaultNamespace+":"), family: family,
		client: gohbase.NewClient(c.String(), c.options()...).(client),
	}
}

// Close ends its connections.
func (t *Table) Close() { t.client.Close() }

// explain makes a message of a failure, without Java's stack.
func (t *Table) explain(err error) error {
	if err == nil || fault.Of(err) != nil || errors.Is(err, context.Canceled) {
		return err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("HBase at %s does not serve the table %s: check that it is running, and the table enabled", t.cluster, t.name)
	}
	text, _, _ := strings.Cut(err.Error(), "\n\tat ")
	cause := fmt.Sprintf("HBase refuses the table %s: %s", t.name, text[strings.LastIndex(text, ":\n")+1:])
	cause = strings.Join(strings.Fields(cause), " ")
	for _, known := range []struct{ sign, cure string }{
		{"AccessDeniedException", fmt.Sprintf("grant the user %s the rights on it, or set HADOOP_USER_NAME", hadoop.SimpleUser())},
		{"NamespaceNotFoundException", "make the namespace with create_namespace in HBase's shell"},
		{"NoSuchColumnFamilyException", createCure},
		{gohbase.TableNotFound.Error(), createCure},
		{"exceeds limit of", sizeCure},
		{"Illegal", "check --hbase-table and --column-family"}, // last, as it may come with any other
	} {
		if strings.Contains(text, known.sign) {
			return fault.New(cause, known.cure)
		}
	}
	return errors.New(cause)
}

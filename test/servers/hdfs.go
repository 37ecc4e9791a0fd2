package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/colinmarc/hdfs/v2"
)

const (
	nameNodeClass = "org.apache.hadoop.hdfs.server.namenode.NameNode"
	dataNodeClass = "org.apache.hadoop.hdfs.server.datanode.DataNode"

	hadoopLogging = `log4j.rootLogger=WARN,err
log4j.appender.err=org.apache.log4j.ConsoleAppender
log4j.appender.err.layout=org.apache.log4j.PatternLayout
log4j.appender.err.layout.ConversionPattern=%d{HH:mm:ss.SSS} %p %c{1}: %m%n
`
)

// A Cluster is HDFS with one NameNode and one DataNode. The current user is its superuser.
type Cluster struct {
	*jvm
	Address string // of the NameNode, as host:port
}

// LaunchHDFS starts an empty cluster and returns when it can store a file. The caller closes it.
func LaunchHDFS() (*Cluster, error) {
	home, err := Install("hdfs")
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	j, err := newJVM(home, filepath.Join(home, "lib", "*"))
	if err != nil {
		return nil, err
	}
	j.flags = []string{"-Xmx256m"}
	c := &Cluster{jvm: j, Address: loopback(port)}
	if err := c.startNodes(); err != nil {
		c.Close()
		return nil, fmt.Errorf("start HDFS: %w", err)
	}
	return c, nil
}

func (c *Cluster) startNodes() error {
	if err := c.configure(); err != nil {
		return err
	}
	if err := run(c.command(nameNodeClass, "-format", "-nonInteractive")); err != nil {
		return err
	}
	for _, class := range []string{nameNodeClass, dataNodeClass} {
		if _, err := c.start(class, class); err != nil {
			return err
		}
	}
	return await(c.ready, c.running...)
}

func (c *Cluster) configure() error {
	// The nodes insist on their web pages, which the jars lack. Empty folders do.
	for _, app := range []string{"hdfs", "datanode", "static"} {
		if err := os.MkdirAll(c.path("conf", "webapps", app), 0o755); err != nil {
			return err
		}
	}
	anyPort := loopback(0)
	site := hadoopXML(map[string]string{
		"fs.defaultFS":                      "hdfs://" + c.Address,
		"hadoop.tmp.dir":                    c.path("data"),
		"ipc.client.connect.retry.interval": "100",
		"dfs.replication":                   "1",
		"dfs.namenode.http-address":         anyPort,
		"dfs.namenode.safemode.extension":   "0",
		"dfs.datanode.address":              anyPort,
		"dfs.datanode.ipc.address":          anyPort,
		"dfs.datanode.http.address":         anyPort,
		"dfs.datanode.hostname":             "127.0.0.1",

		"dfs.namenode.edits.noeditlogchannelflush": "true",
	})
	return errors.Join(c.write("core-site.xml", site), c.write("hdfs-site.xml", site))
}

func hadoopXML(settings map[string]string) []byte {
	var xml strings.Builder
	for name, value := range settings {
		fmt.Fprintf(&xml, "  <property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	return []byte("<configuration>\n" + xml.String() + "</configuration>\n")
}

// ready succeeds once the DataNode has offered its space and safe mode is over.
func (c *Cluster) ready(context.Context) error {
	me, err := user.Current()
	if err != nil {
		return err
	}
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{c.Address}, User: me.Username})
	if err != nil {
		return err
	}
	defer client.Close()
	space, err := client.StatFs()
	if err != nil {
		return err
	}
	if space.Remaining == 0 {
		return errors.New("no DataNode has space")
	}
	return client.MkdirAll("/tmp", 0o777)
}

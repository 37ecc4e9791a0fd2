package servers

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

// A SecureCluster is a KDC, HDFS with two NameNodes, and a metastore of Hive
// 3.1. All ask for Kerberos, and offer every protection up to privacy. Its
// users are "freshet", who may do anything, and "guest".
type SecureCluster struct {
	*kdc
	// Settings are what its clients need in core-site.xml and hive-site.xml. The nameservice is "ha".
	Settings map[string]string

	hdfs      *jvm
	active    *process
	metastore *Metastore
}

// StartSecureCluster returns a cluster for this test alone.
func StartSecureCluster(t testing.TB) *SecureCluster {
	t.Helper()
	c := &SecureCluster{}
	t.Cleanup(c.close)
	return need(t, func() (*SecureCluster, error) { return c, c.start() })
}

func (c *SecureCluster) close() {
	if c.metastore != nil {
		c.metastore.Close()
	}
	if c.hdfs != nil {
		c.hdfs.Close()
	}
}

func (c *SecureCluster) start() error {
	home, err := Install("hdfs")
	if err != nil {
		return err
	}
	if c.hdfs, err = newJVM(home, filepath.Join(home, "lib", "*")); err != nil {
		return err
	}
	if c.kdc, err = startKDC(c.hdfs, "hdfs/localhost", "hive/localhost", "freshet", "guest"); err != nil {
		return err
	}
	c.hdfs.flags = []string{"-Xmx256m", "-Djava.security.krb5.conf=" + c.KerberosConfig()}
	if err := c.configure(); err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(c.startHDFS)
	group.Go(func() (err error) {
		settings := maps.Clone(c.Settings)
		settings["hive.metastore.kerberos.keytab.file"] = c.Keytab("hive")
		c.metastore, err = launchMetastore3(settings, "-Djava.security.krb5.conf="+c.KerberosConfig())
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	c.Settings["hive.metastore.uris"] = strings.Replace(c.metastore.URI, "127.0.0.1", "localhost", 1)
	return nil
}

func (c *SecureCluster) configure() error {
	c.Settings = map[string]string{
		"hadoop.security.authentication":             "kerberos",
		"hadoop.rpc.protection":                      "privacy,integrity,authentication",
		"dfs.data.transfer.protection":               "privacy",
		"dfs.encrypt.data.transfer.cipher.suites":    "AES/CTR/NoPadding",
		"dfs.namenode.kerberos.principal":            "hdfs/_HOST@" + Realm,
		"dfs.replication":                            "1",
		"dfs.nameservices":                           "ha",
		"dfs.ha.namenodes.ha":                        "a,b",
		"dfs.client.failover.proxy.provider.ha":      "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		"hive.metastore.sasl.enabled":                "true",
		"hive.metastore.kerberos.principal":          "hive/localhost@" + Realm,
		"hadoop.user.group.static.mapping.overrides": "freshet=supergroup;guest=guests;hive=hive;hdfs=hdfs",
	}
	for _, setting := range []string{"rpc-address.ha.a", "rpc-address.ha.b", "http-address.ha.a", "http-address.ha.b"} {
		port, err := freePort()
		if err != nil {
			return err
		}
		c.Settings["dfs.namenode."+setting] = fmt.Sprint("localhost:", port)
	}
	site := map[string]string{
		"fs.defaultFS":                      "hdfs://ha",
		"hadoop.tmp.dir":                    c.hdfs.path("data", "${node}"),
		"hadoop.proxyuser.hive.hosts":       "*",
		"hadoop.proxyuser.hive.groups":      "*",
		"ipc.client.connect.retry.interval": "100",
		"ignore.secure.ports.for.testing":   "true",
		"dfs.ha.namenode.id":                "${node}",
		"dfs.block.access.token.enable":     "true",
		"dfs.namenode.shared.edits.dir":     "file://" + c.hdfs.path("data", "edits"), // which spares JournalNodes
		"dfs.namenode.safemode.extension":   "0",
		"dfs.namenode.keytab.file":          c.Keytab("hdfs"),
		"dfs.datanode.keytab.file":          c.Keytab("hdfs"),
		"dfs.datanode.kerberos.principal":   "hdfs/localhost@" + Realm,
		"dfs.datanode.address":              loopback(0),
		"dfs.datanode.ipc.address":          loopback(0),
		"dfs.datanode.http.address":         loopback(0),
		"dfs.datanode.hostname":             "localhost",
	}
	maps.Copy(site, c.Settings)
	err := errors.Join(c.hdfs.write("core-site.xml", hadoopXML(site)), c.hdfs.write("hdfs-site.xml", hadoopXML(site)),
		c.hdfs.write("log4j.properties", []byte(hadoopLogging+"log4j.logger."+dataNodeClass+"=INFO\n")))
	for _, dir := range []string{"conf/webapps/hdfs", "conf/webapps/datanode", "conf/webapps/static", "data/edits"} {
		err = errors.Join(err, os.MkdirAll(c.hdfs.path(dir), 0o755))
	}
	return err
}

func (c *SecureCluster) startHDFS() error {
	if err := run(c.hdfs.command("-Dnode=a", nameNodeClass, "-format", "-nonInteractive")); err != nil {
		return err
	}
	if err := os.CopyFS(c.hdfs.path("data", "b"), os.DirFS(c.hdfs.path("data", "a"))); err != nil {
		return err
	}
	var nodes []*process
	for _, node := range [][2]string{{"datanode", dataNodeClass}, {"b", nameNodeClass}, {"a", nameNodeClass}} {
		p, err := c.hdfs.start(node[0], "-Dnode="+node[0], node[1])
		if err != nil {
			return err
		}
		nodes, c.active = append(nodes, p), p
	}
	if err := await(nodes[0].logged("Successfully sent block report", 2), nodes...); err != nil { // to both NameNodes
		return err
	}
	return c.Tool("org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-transitionToActive", "a")
}

// Tool runs one of Hadoop's as the user "freshet".
func (c *SecureCluster) Tool(class string, args ...string) error {
	cache := c.hdfs.path("tools.cache")
	if err := c.Kinit(cache, "freshet", "1h"); err != nil {
		return err
	}
	cmd := c.hdfs.command(append([]string{"-Dnode=tool", class}, args...)...)
	cmd.Env = append(cmd.Env, "KRB5CCNAME="+cache)
	return run(cmd)
}

// FailOver kills the active NameNode, and makes the other one active. It works once.
func (c *SecureCluster) FailOver() error {
	c.active.kill()
	return c.Tool("org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-Dipc.client.connect.max.retries=0", "-transitionToActive", "--forceactive", "b")
}

// ConfDir writes Settings, with some changed, to a folder for HADOOP_CONF_DIR.
func (c *SecureCluster) ConfDir(t testing.TB, changed map[string]string) string {
	t.Helper()
	dir, site := t.TempDir(), maps.Clone(c.Settings)
	maps.Copy(site, changed)
	for _, file := range []string{"core-site.xml", "hive-site.xml"} {
		if err := os.WriteFile(filepath.Join(dir, file), hadoopXML(site), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

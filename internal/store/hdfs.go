package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"freshet/internal/fault"
)

const (
	dialTimeout     = 5 * time.Second
	namenodeTimeout = 20 * time.Second
	datanodeTimeout = time.Minute
	// A wrong address should be reported soon, but a start during a failover should succeed.
	startPatience   = 2 * time.Second
	startPatienceHA = 20 * time.Second

	// recordFile holds a record's bytes. The record itself is a folder, since
	// a rename refuses to replace only a folder with something in it.
	recordFile = "record"
)

// cluster is a folder on HDFS.
type cluster struct {
	hdfsConfig
	clients
	login       atomic.Pointer[login]
	withoutACLs atomic.Bool
	acls        recentACLs
}

func openHDFS(ctx context.Context, address string) (backend, error) {
	config, err := configureHDFS(address)
	if err != nil {
		return nil, err
	}
	c := &cluster{hdfsConfig: config, clients: clients{done: make(chan struct{})}}
	c.login.Store(&login{user: config.options.User})
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	if err := c.inspect(ctx); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

func (c *cluster) connect(ctx context.Context) error {
	c.options.NamenodeReadTimeout, c.options.NamenodeWriteTimeout = namenodeTimeout, namenodeTimeout
	c.options.NamenodeDialFunc = c.dialNamenode
	c.options.DatanodeDialFunc = dialDatanode
	patience := startPatience
	if len(c.options.Addresses) > 1 {
		patience = startPatienceHA
	}
	err := persist(ctx, patience, func() error { return c.unlessRefused(c.firstClient()) })
	switch {
	case err == nil || ctx.Err() != nil || fault.Of(err) != nil:
		return err
	case errors.Is(err, fs.ErrPermission):
		return fault.New(fmt.Sprintf("the namenode at %s does not let user %s in: %v", c.authority, c.options.User, err),
			"if it uses Kerberos, set HADOOP_CONF_DIR to the cluster's configuration; else set HADOOP_USER_NAME to a user whom it admits")
	default:
		return fault.New(fmt.Sprintf("no active namenode answers at %s: %v", strings.Join(c.options.Addresses, " or "), err),
			"check that HDFS is running, and that the address has its RPC port (hdfs getconf -nnRpcAddresses); "+
				"for a nameservice, set HADOOP_CONF_DIR")
	}
}

// newClient also fetches the server's defaults, which the library caches without a lock.
func (c *cluster) newClient() (client *hdfs.Client, defaults hdfs.ServerDefaults, err error) {
	if client, err = hdfs.NewClient(c.options); err != nil {
		return nil, defaults, err
	}
	if defaults, err = client.ServerDefaults(); err != nil {
		_ = client.Close()
	}
	return client, defaults, err
}

func (c *cluster) firstClient() error {
	client, defaults, err := c.newClient()
	if err != nil {
		return err
	}
	if c.current.Store(&[]*hdfs.Client{client}); defaults.EncryptDataTransfer {
		go c.keepKeyFresh()
	}
	c.blockSize, c.replication = cmp.Or(c.blockSize, defaults.BlockSize), cmp.Or(c.replication, defaults.Replication)
	return nil
}

// inspect checks StateDir, where every file is written, or else the nearest folder above it that exists.
func (c *cluster) inspect(ctx context.Context) error {
	var refusal error
	for dir := c.path(StateDir); ; dir = path.Dir(dir) {
		var info fs.FileInfo
		err := persist(ctx, callPatience, func() (err error) {
			info, err = c.client().Stat(dir)
			return err
		})
		switch {
		case err == nil && !info.IsDir():
			return notAFolder(c.URL(""))
		case err == nil:
			return cmp.Or(refusal, c.checkPolicy(dir, info))
		case errors.Is(err, fs.ErrPermission) && dir != "/":
			refusal = c.explain(err) // unless the cause is a file further up, which HDFS reports alike
		case !errors.Is(err, fs.ErrNotExist) || dir == "/":
			return c.explain(err)
		}
	}
}

func (c *cluster) checkPolicy(dir string, info fs.FileInfo) error {
	if statusOf(info).GetEcPolicy() == nil {
		return nil
	}
	return fault.New(fmt.Sprintf("%s on HDFS is erasure-coded, and Freshet writes only replicated files", dir),
		fmt.Sprintf("hdfs dfs -mkdir -p %[1]s && hdfs ec -setPolicy -replicate -path %[1]s", c.URL("")))
}

func dialDatanode(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return timedConn{conn}, nil
}

// A timedConn limits each read and write, so that a transfer may be long but not silent.
type timedConn struct{ net.Conn }

func (c timedConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(datanodeTimeout)) // if this fails, so does the read
	return c.Conn.Read(p)
}

func (c timedConn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(datanodeTimeout))
	return c.Conn.Write(p)
}

func (c *cluster) path(name string) string { return path.Join(c.root, name) }
func (c *cluster) URL(name string) string  { return "hdfs://" + c.authority + c.path(name) }
func (c *cluster) Shares() bool            { return false }

func (c *cluster) List(ctx context.Context, dir string) ([]Entry, error) {
	var found []fs.FileInfo
	err := c.call(ctx, func() (err error) {
		found, err = c.client().ReadDir(c.path(dir))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(found))
	for i, f := range found {
		entries[i] = Entry{Name: f.Name(), Dir: f.IsDir(), Size: f.Size(), Modified: f.ModTime()}
	}
	// The namenode sorts by signed bytes, which puts accented names first.
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"freshet/test/servers"
)

// A disk shows a target as another tool would see it. Its paths are absolute, with no scheme or host.
type disk interface {
	ReadFile(path string) ([]byte, error)
	Walk(root string, visit filepath.WalkFunc) error
	// pointer returns the name of the folder that a table's "current" leads to.
	pointer(path string) (string, error)
	// fetch makes a folder readable on the local disk, until release is called.
	fetch(dir string) (local string, release func(), err error)
}

// A location is where a target will be. Nothing exists there yet.
type location struct {
	disk
	address string // as Freshet takes it
	root    string
}

// stores holds a maker of locations for each kind of store.
var stores = map[string]func(testing.TB) location{"local": onLocalDisk, "hdfs": onHDFS}

type localDisk struct{}

func onLocalDisk(t testing.TB) location {
	root := filepath.Join(t.TempDir(), "lake")
	return location{localDisk{}, root, root}
}

func (localDisk) ReadFile(path string) ([]byte, error)            { return os.ReadFile(path) }
func (localDisk) Walk(root string, visit filepath.WalkFunc) error { return filepath.Walk(root, visit) }
func (localDisk) pointer(path string) (string, error)             { return os.Readlink(path) }
func (localDisk) fetch(dir string) (string, func(), error)        { return dir, func() {}, nil }

type hdfsDisk struct{ *hdfs.Client }

func onHDFS(t testing.TB) location {
	t.Helper()
	address := servers.HDFS(t)
	parsed, err := url.Parse(address)
	check(t, err)
	me, err := user.Current()
	check(t, err)
	client, err := hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{parsed.Host}, User: me.Username})
	check(t, err)
	t.Cleanup(func() {
		_ = client.RemoveAll(parsed.Path) // only to free the space early
		client.Close()
	})
	return location{hdfsDisk{client}, address, parsed.Path}
}

// pointer reads again if the datanode refuses, as it does when the file is replaced between two of the library's calls.
func (d hdfsDisk) pointer(path string) (string, error) {
	line, err := d.ReadFile(path)
	for tries := 0; err != nil && !os.IsNotExist(err) && tries < 3; tries++ {
		line, err = d.ReadFile(path)
	}
	return strings.TrimSuffix(string(line), "\n"), err
}

func (d hdfsDisk) fetch(dir string) (string, func(), error) {
	entries, err := d.ReadDir(dir)
	if err != nil {
		return "", nil, err
	}
	local, err := os.MkdirTemp("", "freshet-fetched-")
	if err != nil {
		return "", nil, err
	}
	release := func() { _ = os.RemoveAll(local) }
	for _, entry := range entries {
		if err := d.CopyToLocal(dir+"/"+entry.Name(), filepath.Join(local, entry.Name())); err != nil {
			release()
			return "", nil, err
		}
	}
	return local, release, nil
}

// pathOf turns an address within the location into a path on its disk.
func (l location) pathOf(address string) (string, error) {
	rest, ok := strings.CutPrefix(address, l.address+"/")
	if !ok {
		return "", hopeless{fmt.Errorf("%q is outside the target %s", address, l.address)}
	}
	return l.root + "/" + rest, nil
}

// files lists the regular files, passing over those that a writer removes meanwhile.
func (l location) files() ([]string, error) {
	var paths []string
	err := l.Walk(l.root, func(path string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

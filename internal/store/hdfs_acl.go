package store

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// HDFS gives a new file its folder's default ACL, and then ignores the umask.
// Ours are made at the desk and renamed, and the library always applies the
// umask, so both are made up for here.

// defaultACL returns what is inherited by the entries of a folder that readers see; nil if nothing is.
func (c *cluster) defaultACL(dir string) ([]hdfs.AclEntry, error) {
	if c.withoutACLs.Load() || strings.HasPrefix(dir+"/", StateDir+"/") {
		return nil, nil
	}
	if acl, ok := c.acls.get(c.path(dir)); ok {
		return acl, nil
	}
	status, err := c.client().GetAclStatus(c.path(dir))
	if e, ok := errors.AsType[*exception](translate(err)); ok && e.class == "AclException" {
		c.withoutACLs.Store(true)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var acl []hdfs.AclEntry
	for _, e := range status.Entries {
		if e.Scope == hdfs.AclDefaultScope {
			acl = append(acl, e)
		}
	}
	c.acls.put(c.path(dir), acl)
	return acl, nil
}

// aclMemory spares the namenode the same question for each file of a generation.
const aclMemory = time.Second

// recentACLs holds default ACLs by folder, and forgets them all together.
type recentACLs struct {
	mu    sync.Mutex
	since time.Time
	known map[string][]hdfs.AclEntry
}

func (r *recentACLs) get(dir string) ([]hdfs.AclEntry, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	acl, ok := r.known[dir]
	return acl, ok && time.Since(r.since) < aclMemory
}

func (r *recentACLs) put(dir string, acl []hdfs.AclEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.since) >= aclMemory {
		r.since, r.known = time.Now(), map[string][]hdfs.AclEntry{}
	}
	r.known[dir] = acl
}

// folderMode returns the mode with which to make a folder that inherits an ACL, or none.
func (c *cluster) folderMode(inherited []hdfs.AclEntry) fs.FileMode {
	if inherited != nil {
		return 0o777
	}
	return 0o777 &^ c.umask
}

// inherit gives what is at from the ACL that it would have if it were made at to.
func (c *cluster) inherit(from, to string) error {
	inherited, err := c.defaultACL(path.Dir(to))
	if inherited == nil {
		return err
	}
	info, err := c.client().Stat(c.path(from))
	if err != nil {
		return err
	}
	masked := slices.ContainsFunc(inherited, func(e hdfs.AclEntry) bool { return e.Type == hdfs.AclMaskEntry })
	var acl []hdfs.AclEntry
	for _, e := range inherited {
		if info.IsDir() {
			acl = append(acl, e)
		} else if e.Name == "" && (e.Type != hdfs.AclGroupEntry || !masked) { // the entries that stand for the mode
			e.Permissions &^= 0o1
		}
		e.Scope = hdfs.AclAccessScope
		acl = append(acl, e)
	}
	return c.client().SetAcl(c.path(from), acl)
}

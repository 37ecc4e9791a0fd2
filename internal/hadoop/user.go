package hadoop

import (
	"cmp"
	"os"
	"os/user"
	"path"
	"strconv"
	"strings"
)

// ShortName returns the user that Hadoop's default rule makes of a principal.
func ShortName(principal string) string {
	return principal[:strings.IndexAny(principal+"@", "/@")]
}

// SimpleUser returns the name by which a cluster without Kerberos knows us.
func SimpleUser() string { return cmp.Or(os.Getenv("HADOOP_USER_NAME"), SystemUser()) }

// SystemUser names the account that runs this process. In a container it may have only a number.
func SystemUser() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return strconv.Itoa(os.Getuid())
}

// Home returns the folder on HDFS at which relative paths start.
func (s Site) Home() string {
	return path.Join(cmp.Or(s["dfs.user.home.dir.prefix"], "/user"), cmp.Or(ShortName(s.principal()), SimpleUser()))
}

// principal returns who will log in, or nothing if nobody will or can.
func (s Site) principal() string {
	if !s.Secure() {
		return ""
	}
	if t, _ := (Service{TokenKind: "HDFS_DELEGATION_TOKEN"}).token(); t != nil {
		return ownerOf(t)
	}
	if k := keytabInUse(); k != nil {
		_, principal, _ := k.load()
		return principal
	}
	if stored, err := readCache(cacheName()); err == nil {
		return stored.DefaultPrincipal.PrincipalName.PrincipalNameString()
	}
	return ""
}

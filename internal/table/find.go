package table

import (
	"context"
	"fmt"
	"path"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/store"
)

// Find returns the manifest of the table that a user named, with or without its
// namespace. It reads only those that the name could mean, as there may be thousands.
func Find(ctx context.Context, st store.Store, typed string) (*Manifest, error) {
	for i, c := range typed {
		if c != '.' { // any dot may be the one between the two names
			continue
		}
		if m, err := Load(ctx, st, row.Name{Namespace: typed[:i], Table: typed[i+1:]}); m != nil || err != nil {
			return m, err
		}
	}
	namespaces, err := st.List(ctx, manifestsDir)
	if err != nil {
		return nil, err
	}
	var found *Manifest
	var names []string
	for _, namespace := range namespaces {
		m, err := load(ctx, st, store.Series(path.Join(manifestsDir, namespace.Name, folderName(typed))))
		if err != nil {
			return nil, err
		}
		if m != nil {
			found, names = m, append(names, m.Name.String())
		}
	}
	switch len(names) {
	case 1:
		return found, nil
	case 0:
		return nil, fault.New(fmt.Sprintf("the target has no table %q", typed), "`freshet status` lists its tables")
	default:
		return nil, fault.New(fmt.Sprintf("%q names more than one table", typed), "choose one of "+strings.Join(names, ", "))
	}
}

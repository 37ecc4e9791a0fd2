package exporter

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/load"
)

func (e *export) chooseStaging(ctx context.Context) error {
	if e.Export.StagingTable == "" {
		return nil
	}
	staging, err := e.describe(ctx, e.Export.StagingTable)
	switch {
	case err != nil:
		return err
	case staging.Name == e.plan.Name:
		return fault.New("the staging table is the target itself", "name another table in --staging-table, or none")
	case staging.NoRollback != "" || e.plan.NoRollback != "":
		e.console.Info(logger, "The staging table is not used, as one of the two tables cannot roll back.")
		return nil
	}
	names := namesOf(staging.Columns)
	for _, c := range e.plan.Columns {
		at := database.Find(names, c.Name)
		if at < 0 {
			return fault.New(fmt.Sprintf("the staging table %s has no column %s", staging.SQL, c.Name),
				"give the two tables the same columns, or leave out --staging-table: an export is all or nothing without one")
		}
		if !holds(staging.Columns[at], c) {
			e.console.Info(logger, "The staging table is not used, as its column %s could change a value on its way.", c.Name)
			return nil
		}
	}
	e.staging = &staging
	return nil
}

// holds reports whether every value that passes the checks for the target's column also fits the staging table's.
func holds(staging, target load.Column) bool {
	finer := staging.Fraction == nil || target.Fraction != nil && *staging.Fraction >= *target.Fraction
	longer := staging.Length == 0 || target.Length > 0 && staging.Length >= target.Length
	return finer && longer && !staging.Generated && staging.Type == target.Type && staging.SQL == target.SQL &&
		typeName(staging) == typeName(target) && reflect.DeepEqual(staging.Probes, target.Probes) &&
		staging.Bytes == target.Bytes && slices.Equal(staging.Labels, target.Labels)
}

// typeName tells apart the types that a driver reports alike, such as json and jsonb, which respells its values.
func typeName(c load.Column) string {
	name, _, _ := strings.Cut(c.Declared, "(")
	return name
}

func (e *export) emptyStaging(ctx context.Context, loader load.Loader) error {
	if e.staging == nil {
		return nil
	}
	if e.Export.ClearStaging {
		deleted, err := loader.Exec(ctx, "DELETE FROM "+e.staging.SQL)
		if err == nil {
			e.console.Info(managerLogger, "Deleted %d records from %s", deleted, e.db.Quote(e.Export.StagingTable))
		}
		return err
	}
	filled, err := loader.Exec(ctx, "SELECT COUNT(*) FROM "+e.staging.SQL+" HAVING COUNT(*) > 0")
	if err == nil && filled > 0 {
		return fault.New(fmt.Sprintf("The specified staging table (%s) is not empty.", e.Export.StagingTable), "add --clear-staging-table")
	}
	return err
}

// migrate moves the rows from the staging table to the target. The columns that were not sent get the target's defaults.
func (e *export) migrate(ctx context.Context, loader load.Loader) error {
	if e.staging == nil {
		return nil
	}
	e.console.Info(logger, "Starting to migrate data from staging table to destination.")
	names := namesOf(e.plan.Columns)
	for i, name := range names {
		names[i] = e.db.Quote(name)
	}
	_, err := loader.Exec(ctx, fmt.Sprintf("INSERT INTO %s (%s)%s SELECT %[2]s FROM %[4]s", e.plan.SQL, strings.Join(names, ", "), e.plan.Overriding, e.staging.SQL))
	if err == nil {
		_, err = loader.Exec(ctx, "DELETE FROM "+e.staging.SQL)
	}
	return err
}

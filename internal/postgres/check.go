package postgres

import (
	"context"
	"fmt"

	"freshet/internal/fault"
)

const (
	oldestVersion        = 15
	oldestStandbyVersion = 16
)

// Check implements source.Server.
func (s *Server) Check(ctx context.Context) error {
	var (
		level                     string
		standby, feedback, noSlot bool
	)
	// A mirror that has its slot can follow the log even if no other is free.
	err := s.Get(ctx, `
		SELECT current_setting('wal_level'), pg_is_in_recovery(), current_setting('hot_standby_feedback')::bool,
		       count(*) >= current_setting('max_replication_slots')::int
		       AND count(*) FILTER (WHERE starts_with(slot_name, $1) AND database = current_database()) = 0
		FROM pg_replication_slots`, []any{ObjectName("")}, &level, &standby, &feedback, &noSlot)
	switch {
	case err != nil:
		return err
	case s.version < oldestVersion:
		return s.tooOld()
	case standby && s.version < oldestStandbyVersion:
		return fault.New(fmt.Sprintf("the server is a standby, whose log PostgreSQL %d cannot decode", s.version),
			fmt.Sprintf("give the primary's address, or upgrade to version %d or later", oldestStandbyVersion))
	}
	var faults []error
	if level != "logical" {
		faults = append(faults, fault.Mend(fmt.Sprintf("wal_level is %s, so the log does not say which rows changed", level),
			"ALTER SYSTEM SET wal_level = logical", ", and restart the server"))
	}
	if standby && !feedback {
		faults = append(faults, fault.Mend("the server is a standby without hot_standby_feedback, so the primary's vacuum would destroy the slot",
			"ALTER SYSTEM SET hot_standby_feedback = on; SELECT pg_reload_conf()", ", on the standby"))
	}
	if noSlot {
		faults = append(faults, errNoSlot)
	}
	// Hosted servers grant replication in ways of their own, so only trying tells.
	conn, err := s.Replicate(ctx)
	if err == nil {
		conn.Close()
	}
	return fault.Several(append(faults, err)...)
}

func (s *Server) tooOld() error {
	return fault.New(fmt.Sprintf("PostgreSQL %d is too old", s.version), fmt.Sprintf("upgrade it to version %d or later", oldestVersion))
}

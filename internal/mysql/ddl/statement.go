package ddl

import (
	"iter"
	"strings"

	"freshet/internal/row"
)

// Verb is what a statement in the log does.
type Verb int

// The verbs.
const (
	// Write may change the rows of any table that it reaches. A statement that is not understood counts as one.
	Write Verb = iota
	// Harmless changes no table's rows or columns.
	Harmless
	// Program creates, changes or drops a trigger, view or routine.
	Program
	Begin
	Commit
	Rollback
	Savepoint
	RollbackTo
	XAStart
	XACommit
	XARollback
	Truncate
	// Alter is applied with Statement.Alter.
	Alter
	// Replace drops, creates, renames or repairs its tables.
	Replace
	// Ensure creates its table unless that exists.
	Ensure
	DropDatabase
)

// Statement is a statement in the log.
type Statement struct {
	Verb Verb
	// Tables are those that a Truncate, Alter, Replace or Ensure names. An Alter
	// changes the first, and replaces the others.
	Tables []row.Name
	// Name is that of a savepoint, an XA transaction or a database.
	Name string
	// Phrase is how the statement starts. Unlike the rest, it holds no data.
	Phrase string
	// Opens is set if rows follow in the same transaction.
	Opens bool

	alteration alteration
	start      parser
}

// Parse classifies a statement.
func Parse(sql string, d Dialect) *Statement {
	p := newParser(sql, d)
	if p.accept("set statement") {
		for p.kind != end && !p.accept("for") {
			p.ownMode = p.ownMode || strings.EqualFold(p.text, "sql_mode")
			p.skip()
		}
	}
	s := &Statement{start: *p}
	if p.kind == word {
		s.Phrase = strings.ToUpper(p.text)
	}
	if !p.control(s) {
		p.definition(s)
	}
	if p.err != nil {
		s.Verb = Write
	}
	return s
}

// Words yields every keyword and name in the statement.
func (s *Statement) Words() iter.Seq[string] {
	return func(yield func(string) bool) {
		for p := s.start; p.kind != end; p.advance() {
			if p.isName() && !yield(p.text) {
				return
			}
		}
	}
}

// control takes a statement that steers a transaction.
func (p *parser) control(s *Statement) bool {
	switch {
	case p.acceptAny("begin", "start transaction"):
		s.Verb = Begin
	case p.accept("commit"):
		s.Verb = Commit
	case p.accept("savepoint"):
		s.Verb, s.Name = Savepoint, p.name()
	case p.acceptAny("rollback to savepoint", "rollback to"):
		s.Verb, s.Name = RollbackTo, p.name()
	case p.accept("rollback"):
		s.Verb = Rollback
	case p.acceptAny("xa start", "xa begin"):
		s.Verb = XAStart
	case p.accept("xa commit"):
		s.Verb, s.Name = XACommit, strings.ToLower(p.text+strings.TrimSpace(p.rest))
	case p.accept("xa rollback"):
		s.Verb, s.Name = XARollback, strings.ToLower(p.text+strings.TrimSpace(p.rest))
	case p.acceptAny("xa end", "release savepoint"):
		s.Verb = Harmless
	default:
		return false
	}
	return true
}

func (p *parser) definition(s *Statement) {
	switch {
	case p.kind == end || p.acceptAny("grant", "revoke", "flush", "optimize", "install", "uninstall",
		"analyze table", "analyze tables", // MariaDB's ANALYZE UPDATE does update
		"set password", "set default role", "rename user"):
		s.Verb = Harmless
	case p.acceptAny("insert into", "delete from"):
		// Amazon RDS logs its heartbeat and housekeeping as statements, whatever the format. No table of that schema can have a trigger.
		if name := p.tableName(); name.Namespace == "mysql" && strings.HasPrefix(name.Table, "rds_") {
			s.Verb = Harmless
		}
	case p.accept("truncate"):
		p.accept("table")
		s.Verb, s.Tables = Truncate, []row.Name{p.tableName()}
	case p.acceptAny("rename", "repair"):
		p.acceptAny("no_write_to_binlog", "local")
		p.tables(s)
	case p.accept("create"):
		p.create(s)
	case p.accept("drop"):
		p.drop(s)
	case p.accept("alter"):
		p.accept("online")
		if ignore := p.accept("ignore"); p.accept("table") {
			p.alterTable(s, ignore)
		} else {
			p.otherObject(s)
		}
	}
}

// tables takes the list of a DROP, RENAME or REPAIR.
func (p *parser) tables(s *Statement) {
	if !p.acceptAny("table", "tables") {
		p.otherObject(s)
		return
	}
	s.Verb, s.Phrase = Replace, s.Phrase+" TABLE"
	p.accept("if exists")
	for more := true; more; more = p.acceptAny(",", "to") {
		s.Tables = append(s.Tables, p.tableName())
		p.lockWait()
	}
}

func (p *parser) lockWait() {
	if p.accept("wait") {
		p.numeral()
	}
	p.accept("nowait")
}

func (p *parser) create(s *Statement) {
	replace := p.accept("or replace")
	p.acceptAny("unique", "fulltext", "spatial", "vector")
	switch temporary := p.accept("temporary"); {
	case p.accept("table"):
		s.Opens = p.holds("start transaction")
		switch {
		case p.holds("select"): // logged as a statement, which may call any function
		case temporary:
			s.Verb = Harmless
		case p.accept("if not exists"):
			s.Verb, s.Tables = Ensure, []row.Name{p.tableName()}
		default:
			s.Verb, s.Phrase, s.Tables = Replace, "CREATE TABLE", []row.Name{p.tableName()}
		}
	case replace && p.accept("index"):
		p.dropIndex(s)
	case replace && p.acceptAny("database", "schema"):
		s.Verb, s.Name = DropDatabase, p.name()
	case replace && !temporary && p.accept("sequence"):
		s.Verb, s.Tables = Replace, []row.Name{p.tableName()}
	default:
		p.otherObject(s)
	}
}

func (p *parser) drop(s *Statement) {
	switch {
	case p.accept("temporary"):
		s.Verb = Harmless
	case p.acceptAny("database", "schema"):
		p.accept("if exists")
		s.Verb, s.Name = DropDatabase, p.name()
	case p.accept("index"):
		p.accept("if exists")
		p.dropIndex(s)
	default:
		p.tables(s)
	}
}

func (p *parser) dropIndex(s *Statement) {
	s.Verb, s.alteration.droppedIndexes = Alter, []string{p.name()}
	p.seek("on")
	s.Tables = []row.Name{p.tableName()}
}

// otherObject classifies a statement about something other than a table.
func (p *parser) otherObject(s *Statement) {
	switch {
	case p.at("definer", "algorithm", "sql security", "view", "trigger", "function", "aggregate", "procedure", "package"):
		s.Verb = Program
	case p.at("index", "database", "schema", "user", "role", "event", "sequence", "server", "tablespace", "undo", "logfile",
		"instance", "resource group", "reference system", "spatial reference", "library", "json", "masking policy"):
		s.Verb = Harmless
	}
}

package migrate

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/hadoop"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/line"
	"freshet/internal/sqoop/migrate/shell"
)

// Choices are what the lines cannot say.
type Choices struct {
	// Target is the folder in which each source gets one. By default that is "freshet", beside the jobs' directories.
	Target string
	// Poll says that no log may be read.
	Poll bool
}

// A Plan has a verdict for each job, and a config file for each server.
type Plan struct {
	Jobs  []*Job
	Files []File
}

// File is a config file.
type File struct{ Name, Text string }

// Read plans the jobs of some scripts and options files.
func Read(paths []string, choices Choices) (*Plan, error) {
	f, err := find(paths)
	if err != nil {
		return nil, err
	}
	site, err := hadoop.LoadSqoopSite()
	if err != nil {
		return nil, err
	}
	p := &planner{Unknowns: &f.Unknowns, Choices: choices, defaultFS: line.DefaultFS(site)}
	for _, j := range f.jobs {
		if j.options != nil {
			p.place(j, f.explain)
		}
	}
	files, err := p.files()
	return &Plan{f.jobs, files}, err
}

type planner struct {
	*shell.Unknowns
	Choices
	defaultFS string
	sources   []*source
}

// A source has one log reader, or one poller: for a MySQL server, or for one database of any other.
type source struct {
	address
	file, name string
	verdict    Verdict
	// first is the line whose account it uses.
	first     *line.Options
	databases []string
	// tables has the names and patterns in order, and settings what each has.
	tables, excluded []string
	settings         map[string]tableSettings
	// directories are those of its jobs.
	directories []string
	metastores  []string
}

func (p *planner) place(j *Job, explain func(error) string) {
	o := j.options
	verdict, reason := p.judge(o)
	if j.Verdict, j.Notes = verdict, []string{reason}; reason != "" {
		return
	}
	a, err := p.addressOf(o)
	namespace, table := namesOf(a, o)
	if a.product == database.MySQL && a.database == "" {
		if a.database = namespace; namespace == "" {
			err = fault.New("the URL of --connect names no database", "")
		}
	}
	if err != nil {
		j.Verdict, j.Notes = Unsupported, []string{explain(err)}
		return
	}
	name, settings := strings.TrimPrefix(namespace+"."+table, "."), settingsOf(j, table)
	s := p.sourceFor(a, j, name, settings)
	if a.product == database.MySQL {
		s.databases = union(s.databases, namespace)
	}
	s.tables, s.settings[name] = union(s.tables, name), settings
	for _, excluded := range o.ExcludeTables {
		s.excluded = union(s.excluded, namespace+"."+excluded)
	}
	s.directories = append(s.directories, p.parentOf(o))
	if settings.HiveTable != "" && len(s.metastores) == 0 {
		s.metastores = append(o.Metastores, "auto")[:max(len(o.Metastores), 1)]
	}
	j.Notes = p.notes(j, s, a)
}

// namesOf returns the table as a mirror names it, or * for all.
func namesOf(a address, o *line.Options) (namespace, table string) {
	table = cmp.Or(o.Table, "*")
	if schema, rest, qualified := strings.Cut(table, "."); qualified {
		return schema, rest
	}
	if a.product == database.MySQL {
		return a.database, table
	}
	if m := currentSchema.FindStringSubmatch(o.Connect); m != nil {
		namespace = m[1]
	} else if a.product == database.Postgres {
		namespace = "public"
	}
	return cmp.Or(o.Schema, namespace), table
}

var currentSchema = regexp.MustCompile(`(?i)[?&]currentSchema=([^&,]+)`)

func union(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// sourceFor returns the server's first source that can take a table as a job wants it, or a new one.
func (p *planner) sourceFor(a address, j *Job, table string, settings tableSettings) *source {
	file, taken := p.word(a.host+"-"+a.port)+".yaml", []string{}
	for _, s := range p.sources {
		if s.file != file {
			continue
		}
		taken = append(taken, s.name)
		reaches := s.product == a.product && s.sameTLS(a) && (a.product == database.MySQL || s.database == a.database)
		if s.verdict == j.Verdict && reaches && s.takes(j.options, table, settings) {
			return s
		}
	}
	base := a.host
	if a.product != "" {
		base = a.database
	}
	name := cmp.Or(p.word(base), "source")
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprint(cmp.Or(p.word(base), "source"), "-", n)
	}
	s := &source{address: a, file: file, name: name, verdict: j.Verdict, first: j.options, databases: []string{a.database}, settings: map[string]tableSettings{}}
	p.sources = append(p.sources, s)
	return s
}

// takes reports that a table can join the source with no change to what any job gets.
func (s *source) takes(o *line.Options, table string, settings tableSettings) bool {
	namespace := table[:strings.Index(table, ".")+1]
	for name, has := range s.settings {
		overlap := name == table || name == namespace+"*" && !slices.Contains(s.excluded, table) ||
			o.Table == "" && strings.HasPrefix(name, namespace)
		if overlap && (!reflect.DeepEqual(has, settings) || slices.Contains(o.ExcludeTables, strings.TrimPrefix(name, namespace))) {
			return false
		}
		if o.Table == "" && strings.HasSuffix(name, "*") && has.HiveTable != settings.HiveTable { // a source has one hive-database
			return false
		}
	}
	_, all := s.settings[namespace+"*"]
	return !slices.Contains(s.excluded, table) && (o.Table != "" || !all || o.ExcludeTables == nil && s.excluded == nil)
}

var notInWord = regexp.MustCompile(`[^\w.]+`)

// word makes a name for a file or a source.
func (p *planner) word(text string) string {
	return strings.Trim(notInWord.ReplaceAllString(p.Show(text), "-"), "-.")
}

// parentOf returns the folder in which a line writes, as far as that is the same in each run.
func (p *planner) parentOf(o *line.Options) string {
	settings := line.Settings{DefaultFS: cmp.Or(o.DefaultFS, p.defaultFS)}
	parts := strings.Split(strings.TrimRight(settings.Address(cmp.Or(o.TargetDir, strings.TrimRight(cmp.Or(o.WarehouseDir, "."), "/")+"/table")), "/"), "/")
	end := slices.IndexFunc(parts, func(part string) bool { return slices.ContainsFunc(p.In(part), varies) })
	if end < 0 {
		end = len(parts)
	}
	if end <= 1 {
		return "./"
	}
	return strings.Join(parts[:end-1], "/") + "/"
}

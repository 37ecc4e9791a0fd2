package migrate

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"freshet/internal/config"
	"freshet/internal/fault"
	"freshet/internal/jdbc"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/line"
	"freshet/internal/sqoop/migrate/shell"
)

// An address is where a line connects to. It may hold unknowns, and holds no password.
type address struct {
	product database.Product
	// host and port name the server. For a JDBC driver's database, database is the whole URL.
	host, port, user, database, parameters string
	// needsPassword reports that the line gives one, in whichever way.
	needsPassword bool
}

var defaultPorts = map[database.Product]string{database.MySQL: "3306", database.Postgres: "5432"}

func (p *planner) addressOf(o *line.Options) (address, error) {
	a := address{needsPassword: o.Password != "" || o.Prompt || o.PasswordFile != "" || o.PasswordAlias != "" || o.ParamFile != ""}
	for _, u := range p.In(line.Hide(o.Connect) + o.Username) {
		if u.Variable == "" || !strings.Contains(o.Connect, ":") {
			return a, fault.New("its address depends on a value: "+unknown(u), "")
		}
	}
	c := o.Connection
	if jdbc.Wanted(c.Connect) {
		return driverAddress(a, c), nil
	}
	// A number is valid in every part of a URL.
	var back []string
	numbered := func(word string) string {
		var b strings.Builder
		for _, r := range word {
			part := string(r)
			if p.In(part) != nil {
				back = append(back, fmt.Sprint(65535-len(back)), part)
				part = back[len(back)-2]
			}
			b.WriteString(part)
		}
		return b.String()
	}
	c.Connect, c.Username = numbered(c.Connect), numbered(c.Username)
	product, native, password, err := database.Native(c)
	u, urlErr := url.Parse(native)
	if err = cmp.Or(err, urlErr); err != nil || product == "" {
		return a, cmp.Or(err, fault.New("the URL of --connect is not a JDBC URL", ""))
	}
	query := u.Query()
	query.Del("sslpassword")
	marked := strings.NewReplacer(back...).Replace
	return address{product, marked(u.Hostname()), marked(cmp.Or(u.Port(), defaultPorts[product])), marked(url.User(u.User.Username()).String()),
		marked(strings.TrimPrefix(u.Path, "/")), marked(query.Encode()), a.needsPassword || password != ""}, nil
}

var (
	driverHost  = regexp.MustCompile(`(?i)(?:HOST=|//(?:[^/@;]*@)?|@)([^/@:;(),\s]+)(?::(\d+))?`)
	oracleStart = regexp.MustCompile(`(?i)^jdbc:oracle:\w+:@`)
)

// driverAddress puts the user in the URL, as each vendor wants it.
func driverAddress(a address, c line.Connection) address {
	a.database = line.Hide(c.Connect)
	a.needsPassword = a.needsPassword || a.database != c.Connect
	a.host = strings.Split(a.database, ":")[1]
	if m := driverHost.FindStringSubmatch(a.database); m != nil {
		a.host, a.port = m[1], m[2]
	}
	if a.user = c.Username; a.user == "" {
		return a
	}
	if start := oracleStart.FindString(a.database); start != "" {
		a.database = strings.TrimSuffix(start, "@") + a.user + "/" + line.Hidden + a.database[len(start)-1:]
	} else if before, after, ok := strings.Cut(a.database, "//"); ok {
		a.database = before + "//" + a.user + ":" + line.Hidden + "@" + after
	} else {
		a.database += ";user=" + a.user + ";password=" + line.Hidden
	}
	return a
}

// sameTLS keeps a job that demands it from a source that does not. Turning it off demands nothing.
func (a address) sameTLS(other address) bool {
	demands := strings.NewReplacer("useSSL=false", "", "&", "").Replace
	return demands(a.parameters) == demands(other.parameters)
}

// url returns the source of a config file, with a password that is "" or stands for a variable.
func (a address) url(databases []string, password string) string {
	if a.product == "" {
		if password == "" {
			return strings.NewReplacer("/"+line.Hidden, "", ":"+line.Hidden, "", ";password="+line.Hidden, "").Replace(a.database)
		}
		return strings.ReplaceAll(a.database, line.Hidden, password)
	}
	login, host := a.user, a.host
	if password != "" {
		login += ":" + password
	}
	if login != "" {
		login += "@"
	}
	if strings.Contains(host, ":") && !strings.Contains(host, ",") { // IPv6, and no list of hosts
		host = "[" + host + "]"
	}
	path := strings.NewReplacer("%", "%25", "?", "%3F", "#", "%23", " ", "%20").Replace(strings.Join(databases, ","))
	return strings.TrimSuffix(fmt.Sprintf("%s://%s%s:%s/%s?%s", a.product, login, host, a.port, path, a.parameters), "?")
}

// value spells a word for a config file, in which a variable of the environment stays one.
func (p *planner) value(word string) string {
	return p.Replace(config.Escape(word), func(u shell.Unknown) string { return "${" + cmp.Or(u.Variable, "UNKNOWN") + "}" })
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"freshet/internal/mirror"
	"freshet/internal/table"
	"freshet/sink/iceberg"
)

const (
	day = 24 * time.Hour

	tokenVariable      = "FRESHET_CATALOG_TOKEN"
	credentialVariable = "FRESHET_CATALOG_CREDENTIAL"
)

// catalogFlags say which REST catalog to use, and how to log in.
type catalogFlags struct {
	url, warehouse            string
	tokenFile, credentialFile string
	oauthURL, scope           string
	sigV4                     string
}

// addIcebergFlags adds flags to run, and returns what completes the configuration once they are parsed.
func addIcebergFlags(cmd *cobra.Command, c *mirror.Config) (complete func() error) {
	var f catalogFlags
	purge, flags := daysFlag(7*day), cmd.Flags()
	flags.Var(&purge, "purge-within", "with Iceberg, the longest that a deleted row's bytes stay in the target")
	flags.StringVar(&f.url, "catalog", "", "keep Iceberg tables in the REST catalog at this `URL`")
	flags.StringVar(&f.warehouse, "catalog-warehouse", "", "`name` of the catalog's warehouse, if it has several")
	flags.StringVar(&f.tokenFile, "catalog-token-file", "", "log in with the bearer token in this `file` (or in $"+tokenVariable+")")
	flags.StringVar(&f.credentialFile, "catalog-credential-file", "", "log in with the OAuth client ID:SECRET in this `file` (or in $"+credentialVariable+")")
	flags.StringVar(&f.oauthURL, "catalog-oauth-url", "", "`URL` that gives OAuth tokens (default: the catalog's own)")
	flags.StringVar(&f.scope, "catalog-scope", "", "`scope` of OAuth tokens (default catalog)")
	flags.StringVar(&f.sigV4, "catalog-sigv4", "", "sign for this AWS `service`, such as execute-api (default: glue, at Glue's address)")
	return func() (err error) {
		switch {
		case c.Storage != table.Iceberg && (f != catalogFlags{} || flags.Changed("purge-within")):
			return errors.New("--catalog and --purge-within need --format iceberg")
		case c.Storage != table.Iceberg:
			return nil
		case f.url != "" && c.Hive.Metastores != nil:
			return errors.New("an Iceberg table has one catalog: give --catalog or --hive")
		}
		if c.Iceberg.PurgeWithin = time.Duration(purge); flags.Changed("retain") && c.Retain > c.Iceberg.PurgeWithin/iceberg.PurgeShare {
			return fmt.Errorf("--purge-within (%s) must be at least %d times --retain, since retained files hold deleted rows", &purge, iceberg.PurgeShare)
		}
		c.Iceberg.Catalog, err = f.catalog()
		c.Iceberg.NeedsLogin = c.Iceberg.Catalog != nil && c.Iceberg.Catalog.Login != nil
		return err
	}
}

func (f catalogFlags) catalog() (*iceberg.REST, error) {
	if f.url == "" {
		if f != (catalogFlags{}) {
			return nil, errors.New("the --catalog-* flags need --catalog")
		}
		return nil, nil
	}
	address, err := parseWebAddress("--catalog", f.url)
	if err != nil {
		return nil, err
	}
	login, err := f.login(address)
	return &iceberg.REST{URL: f.url, Warehouse: f.warehouse, Login: login}, err
}

// parseWebAddress never repeats the address, which may hold a secret.
func parseWebAddress(flag, text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, fmt.Errorf("%s takes an http:// or https:// address; for a Hive metastore use --hive", flag)
	}
	if u.User != nil || strings.ContainsAny(text, "?#") {
		return nil, fmt.Errorf("%s takes only a host and a path; see --catalog-credential-file and --catalog-warehouse", flag)
	}
	return u, nil
}

var glueHost = regexp.MustCompile(`^glue(?:-fips)?\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?$`)

// login prefers what the flags name to what the environment has.
func (f catalogFlags) login(catalog *url.URL) (iceberg.Login, error) {
	oauth := f.credentialFile != "" || f.oauthURL != "" || f.scope != ""
	glue := glueHost.FindStringSubmatch(catalog.Hostname())
	switch signed := f.sigV4 != "" || glue != nil; {
	case f.tokenFile != "" && oauth || signed && (f.tokenFile != "" || oauth):
		return nil, errors.New("give the catalog one of a token, OAuth credentials and SigV4")
	case glue != nil:
		return &iceberg.SigV4{Service: cmp.Or(f.sigV4, "glue"), Region: glue[1]}, nil
	case signed:
		return &iceberg.SigV4{Service: f.sigV4}, nil
	case f.tokenFile != "" || !oauth && os.Getenv(tokenVariable) != "":
		token, err := secret("--catalog-token-file", f.tokenFile, tokenVariable)
		return iceberg.Token(token), err
	case oauth || os.Getenv(credentialVariable) != "":
		return f.oauth()
	default:
		return nil, nil
	}
}

func (f catalogFlags) oauth() (iceberg.Login, error) {
	server := cmp.Or(f.oauthURL, strings.TrimSuffix(f.url, "/")+"/v1/oauth/tokens")
	if _, err := parseWebAddress("--catalog-oauth-url", server); err != nil {
		return nil, err
	}
	credential, err := secret("--catalog-credential-file", f.credentialFile, credentialVariable)
	return &iceberg.OAuth{URL: server, Scope: cmp.Or(f.scope, "catalog"), Credential: credential}, err
}

// secret returns what reads a secret from a flag's file, or else from a variable, and tries it once.
func secret(flag, file, variable string) (iceberg.Secret, error) {
	if file == "" && os.Getenv(variable) == "" {
		return nil, fmt.Errorf("give the catalog's secret with %s, or in %s", flag, variable)
	}
	read := func() (string, error) {
		text, err := readSecret(file, flag, "catalog's secret")
		return cmp.Or(text, os.Getenv(variable)), err
	}
	_, err := read()
	return read, err
}

// daysFlag is a positive duration that may also be written in days, as 7d.
type daysFlag time.Duration

func (*daysFlag) Type() string { return "duration" }

func (f *daysFlag) String() string {
	if d := time.Duration(*f); d%day != 0 {
		return d.String()
	}
	return fmt.Sprintf("%dd", time.Duration(*f)/day)
}

func (f *daysFlag) Set(text string) error {
	d, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		d = time.Duration(days) * day
	}
	if err != nil || d < time.Second {
		return errors.New("write a time of a second or more, such as 7d, 12h or 30m")
	}
	*f = daysFlag(d)
	return nil
}

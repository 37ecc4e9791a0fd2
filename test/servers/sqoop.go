package servers

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

var (
	//go:embed sqoop/pom.xml
	sqoopPOM []byte
	//go:embed sqoop/LocalMappers.java
	localMappers []byte
)

const sqoopLogging = `log4j.rootLogger=INFO,err
log4j.appender.err=org.apache.log4j.ConsoleAppender
log4j.appender.err.target=System.err
log4j.appender.err.layout=org.apache.log4j.SimpleLayout
`

// Sqoop is Apache Sqoop 1.4.7 on JDK 8, with Hadoop 2.10's local job runner, Connector/J 5.1 and PostgreSQL's driver.
type Sqoop struct {
	*jvm
	lib string
}

// InstallSqoop returns a Sqoop, which the caller closes.
func InstallSqoop() (*Sqoop, error) {
	home, err := installPOM("sqoop", sqoopPOM)
	if err != nil {
		return nil, err
	}
	jdk, err := java8Home()
	if err != nil {
		return nil, err
	}
	s := &Sqoop{lib: filepath.Join(home, "lib")}
	if s.jvm, err = newJVM(jdk, filepath.Join(s.lib, "*")); err != nil {
		return nil, err
	}
	if err := s.configure(jdk); err != nil {
		s.Close()
		return nil, fmt.Errorf("set up Sqoop: %w", err)
	}
	return s, nil
}

func (s *Sqoop) configure(jdk string) error {
	site := hadoopXML(map[string]string{
		"mapreduce.framework.name":                      "mappers",
		"mapreduce.local.map.tasks.maximum":             strconv.Itoa(runtime.NumCPU()),
		"hadoop.tmp.dir":                                s.path("tmp"),
		"mapreduce.jobtracker.staging.root.dir":         s.path("staging"),
		"mapreduce.client.completion.pollinterval":      "50",
		"mapreduce.client.progressmonitor.pollinterval": "50",
	})
	err := errors.Join(os.MkdirAll(s.path("conf", "META-INF", "services"), 0o755), os.Mkdir(s.path("classes"), 0o755),
		s.write("META-INF/services/org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider", []byte("LocalMappers\n")),
		s.write("mapred-site.xml", site), s.write("log4j.properties", []byte(sqoopLogging)),
		s.write("LocalMappers.java", localMappers))
	if err != nil {
		return err
	}
	return run(exec.Command(filepath.Join(jdk, "bin", "javac"), "-cp", s.classPath(), s.path("conf", "LocalMappers.java")))
}

// Command returns `sqoop tool args`, for a tool that generates a class, in UTC and with the JVM's own defaults.
func (s *Sqoop) Command(ctx context.Context, tool string, args ...string) *exec.Cmd {
	classPath := strings.Join([]string{s.classPath(), s.path("classes")}, ":") // where the mappers find the class
	cmd := exec.CommandContext(ctx, s.java, slices.Concat([]string{"-Duser.timezone=UTC", "-Djava.io.tmpdir=" + s.path(), "-cp", classPath, "org.apache.sqoop.Sqoop",
		tool, "--bindir", s.path("classes"), "--outdir", s.path(), "--hadoop-mapred-home", s.lib}, args)...)
	cmd.Dir, cmd.Env = s.path(), append(os.Environ(), "LC_ALL=C.UTF-8")
	return cmd
}

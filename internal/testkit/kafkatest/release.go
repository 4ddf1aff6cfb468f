package kafkatest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Release is a version of Apache Kafka that Maven Central has.
type Release string

// The releases that the tests run on. KAFKATEST_HOME and KAFKATEST_OLD_HOME name unpacked Kafka downloads to use in
// their places. Tools and Java consumers are always those of Latest.
const (
	Latest Release = "4.4.0"
	Old    Release = "3.6.2"
)

const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lagtop</groupId><artifactId>kafkatest</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-streams</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>`

// classPath holds the release's jars, which are fetched on first use.
func (r Release) classPath() (string, error) {
	variable := map[Release]string{Latest: "KAFKATEST_HOME", Old: "KAFKATEST_OLD_HOME"}[r]
	if home := os.Getenv(variable); home != "" {
		libs := filepath.Join(home, "libs")
		if jars, _ := filepath.Glob(filepath.Join(libs, "kafka-clients-*.jar")); len(jars) == 0 {
			return "", fmt.Errorf("%s=%s is no Kafka download: it has no libs/kafka-clients-*.jar", variable, home)
		}
		return filepath.Join(libs, "*"), nil
	}
	libs, err := cached("kafka-"+string(r), func(work, target string) error {
		if err := os.WriteFile(filepath.Join(work, "pom.xml"), fmt.Appendf(nil, pom, r), 0o600); err != nil {
			return err
		}
		return runIn(work, "mvn", "--batch-mode", "--quiet",
			"org.apache.maven.plugins:maven-dependency-plugin:3.11.0:copy-dependencies",
			"-DexcludeArtifactIds=slf4j-reload4j,slf4j-log4j12", "-DoutputDirectory="+target)
	})
	return filepath.Join(libs, "*"), err
}

// cached is the path of an entry in the user's cache directory. If it is missing, build makes it at target, with work
// as scratch space. Concurrent runs wait for the one that builds, and never see half an entry.
func cached(name string, build func(work, target string) error) (string, error) {
	path, err := cachePath(name)
	if err != nil {
		return "", err
	}
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	work, err := os.MkdirTemp(filepath.Dir(path), "work-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	target := filepath.Join(work, name)
	if err := build(work, target); err != nil {
		return "", fmt.Errorf("make %s: %w", name, err)
	}
	return path, os.Rename(target, path)
}

func cachePath(name string) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "lagtop-kafkatest")
	return filepath.Join(dir, name), os.MkdirAll(dir, 0o700)
}

// digest is a short cache key for content.
func digest(content string) string {
	sum := sha256.Sum256([]byte(content))
	return fmt.Sprintf("%x", sum[:6])
}

func runIn(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

package sectest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"lagtop/internal/testkit/child"
	"lagtop/internal/testkit/kafkatest"
)

// Realm is the realm of every [KDC].
const Realm = "LAGTOP.TEST"

// KDC is MIT Kerberos's own server. Its directory holds krb5.conf, and for each
// principal a keytab named after its first part: kafka.keytab for kafka/localhost.
type KDC struct {
	dir     string
	process *child.Process
}

const krb5Conf = `[libdefaults]
 default_realm = %[1]s
 dns_lookup_kdc = false
 dns_lookup_realm = false
 dns_canonicalize_hostname = false
 rdns = false
 udp_preference_limit = 1
[realms]
 %[1]s = {
  kdc = %[2]s
 }
`

const kdcConf = `[realms]
 %[1]s = {
  kdc_listen = %[2]s
  kdc_tcp_listen = %[2]s
  database_name = %[3]s/principals
  key_stash_file = %[3]s/stash
  default_principal_flags = +preauth
 }
[logging]
 kdc = FILE:%[3]s/kdc.log
`

// LaunchKDC runs a KDC in dir until Close.
func LaunchKDC(dir string, principals ...string) (*KDC, error) {
	port, err := kafkatest.FreePort()
	if err != nil {
		return nil, err
	}
	k, address := &KDC{dir: dir}, fmt.Sprint("127.0.0.1:", port)
	for name, format := range map[string]string{"krb5.conf": krb5Conf, "kdc.conf": kdcConf} {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, format, Realm, address, dir), 0o600); err != nil {
			return nil, err
		}
	}
	steps := [][]string{{"kdb5_util", "create", "-s", "-P", "master"}}
	for _, principal := range principals {
		steps = append(steps, []string{"kadmin.local", "addprinc", "-randkey", principal}, []string{"kadmin.local", "ktadd", "-k", k.keytab(principal), principal})
	}
	for _, step := range steps {
		if err := k.run(step...); err != nil {
			return nil, err
		}
	}
	k.process, err = child.Start(k.command("krb5kdc", "-n"))
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(kafkatest.Timeout); ; time.Sleep(20 * time.Millisecond) {
		probe, err := net.Dial("tcp", address)
		if err == nil {
			return k, probe.Close()
		}
		if k.process.Ended() || time.Now().After(deadline) {
			k.Close()
			return nil, fmt.Errorf("the KDC does not listen: %w", err)
		}
	}
}

// Config is the path of krb5.conf.
func (k *KDC) Config() string { return filepath.Join(k.dir, "krb5.conf") }

// Kinit writes a ticket cache.
func (k *KDC) Kinit(principal, cache string) error {
	return k.run("kinit", "-k", "-t", k.keytab(principal), "-c", "FILE:"+cache, principal)
}

// Close ends the server.
func (k *KDC) Close() { k.process.Kill() }

func (k *KDC) keytab(principal string) string {
	name, _, _ := strings.Cut(principal, "/")
	return filepath.Join(k.dir, name+".keytab")
}

func (k *KDC) command(args ...string) *exec.Cmd {
	program := args[0]
	if _, err := exec.LookPath(program); err != nil {
		program = filepath.Join("/usr/sbin", program) // which only root has on its path
	}
	cmd := exec.Command(program, args[1:]...)
	cmd.Env = append(os.Environ(), "KRB5_CONFIG="+k.Config(), "KRB5_KDC_PROFILE="+filepath.Join(k.dir, "kdc.conf"))
	return cmd
}

func (k *KDC) run(args ...string) error {
	if out, err := k.command(args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", args[0], err, out)
	}
	return nil
}

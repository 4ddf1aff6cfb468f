package token

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// mockSTS is the only server that the SDK can reach in a test.
type mockSTS struct {
	dir string
	// life is that of the credentials which it hands out.
	life     time.Duration
	requests chan *http.Request
}

func startSTS(t *testing.T, life time.Duration) *mockSTS {
	sts := &mockSTS{dir: t.TempDir(), life: life, requests: make(chan *http.Request, 10)}
	server := httptest.NewServer(sts)
	t.Cleanup(server.Close)
	for _, assignment := range os.Environ() {
		if name, _, _ := strings.Cut(assignment, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL_STS": server.URL, "HTTPS_PROXY": server.URL, "HOME": sts.dir,
		"AWS_CONFIG_FILE": filepath.Join(sts.dir, "config"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(sts.dir, "credentials"),
	} {
		t.Setenv(name, value)
	}
	sts.write(t, "identity", "a-web-identity")
	sts.write(t, "credentials", "[default]\naws_access_key_id=DEFAULT\naws_secret_access_key=s\n[base]\naws_access_key_id=BASE\naws_secret_access_key=s\n")
	sts.write(t, "config", fmt.Sprintf("[profile role]\nrole_arn=%[1]s\nsource_profile=base\n"+
		"[profile named]\nrole_arn=%[1]s\nsource_profile=base\nrole_session_name=oncall\n"+
		"[profile pod]\nrole_arn=%[1]s\nweb_identity_token_file=%[2]s/identity\n", roleARN, sts.dir))
	return sts
}

const roleARN = "arn:aws:iam::123456789012:role/kafka"

func (s *mockSTS) write(t *testing.T, name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (s *mockSTS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("ExternalId") == "wrong" {
		http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>hunter</Message></Error></ErrorResponse>", http.StatusForbidden)
		return
	}
	s.requests <- r
	fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>ASSUMED</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
		"<SessionToken>t</SessionToken><Expiration>%[2]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>",
		r.FormValue("Action"), time.Now().Add(s.life).UTC().Format(time.RFC3339))
}

// fetchKeyID gets a token, and returns it with the id of the key that signed it.
func fetchKeyID(t *testing.T, signer *AWS) (string, Token) {
	t.Helper()
	token, err := signer.Fetch(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := base64.RawURLEncoding.DecodeString(token.Value)
	signed, err := url.Parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	id, scope, _ := strings.Cut(signed.Query().Get("X-Amz-Credential"), "/")
	if !strings.Contains(scope, "/"+signer.Region+"/") {
		t.Errorf("it is signed for %s", scope)
	}
	return id, token
}

func TestARoleKeepsItsSessionName(t *testing.T) {
	for want, signers := range map[string][]AWS{
		"lagtop": {{Profile: "role"}, {Profile: "pod"}, {Role: Role{ARN: roleARN}}},
		"oncall": {{Profile: "named"}, {Role: Role{ARN: roleARN, SessionName: "oncall"}}},
	} {
		for _, signer := range signers {
			for life, wantRequests := range map[time.Duration]int{time.Hour: 1, time.Minute: 3} {
				sts, signer := startSTS(t, life), signer
				signer.Region = "eu-west-1"
				for range 3 {
					if id, token := fetchKeyID(t, &signer); id != "ASSUMED" || time.Until(token.Expiry) > life {
						t.Errorf("%+v: signed by %s until %s", signer, id, token.Expiry)
					}
				}
				if len(sts.requests) != wantRequests {
					t.Errorf("%+v: %d requests for credentials that last %s", signer, len(sts.requests), life)
				}
				for len(sts.requests) > 0 {
					if got := (<-sts.requests).FormValue("RoleSessionName"); got != want {
						t.Errorf("%+v: the session is %s, want %s", signer, got, want)
					}
				}
			}
		}
	}
}

func TestARoleIsAssumedAsItsOptionsSay(t *testing.T) {
	for signedBy, signer := range map[string]AWS{"DEFAULT": {}, "BASE": {Profile: "base"}, "OWN": {Keys: Keys{"OWN", "s", "own-session"}}} {
		sts := startSTS(t, time.Hour)
		signer.Region, signer.Role = "eu-west-1", Role{ARN: roleARN, ExternalID: "tenant-7", STSRegion: "us-east-2"}
		fetchKeyID(t, &signer)
		r := <-sts.requests
		authorization := r.Header.Get("Authorization")
		if !strings.Contains(authorization, "Credential="+signedBy+"/") || !strings.Contains(authorization, "/us-east-2/sts/") {
			t.Errorf("want %s, got %s", signedBy, authorization)
		}
		if r.FormValue("ExternalId") != "tenant-7" || r.Header.Get("X-Amz-Security-Token") != signer.Keys.SessionToken {
			t.Errorf("%s: got %v, %v", signedBy, r.Form, r.Header)
		}
	}
}

func TestKeysThatAToolReplacedAreRead(t *testing.T) {
	sts, signer := startSTS(t, time.Hour), &AWS{Region: "eu-west-1", Profile: "base"}
	fetchKeyID(t, signer)
	sts.write(t, "credentials", "[base]\naws_access_key_id=NEWER\naws_secret_access_key=s\n")
	if id, _ := fetchKeyID(t, signer); id != "NEWER" {
		t.Errorf("signed by %s", id)
	}
}

func TestARefusalByAWSGivesOnlyItsCode(t *testing.T) {
	startSTS(t, time.Hour)
	_, err := (&AWS{Region: "eu-west-1", Role: Role{ARN: roleARN, ExternalID: "wrong"}}).Fetch(t.Context(), nil)
	if err == nil || !strings.Contains(err.Error(), roleARN+" (AWS answered AccessDenied)") || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v", err)
	}
}

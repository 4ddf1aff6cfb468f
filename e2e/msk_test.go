package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"lagtop/internal/testkit/kafkatest"
	"lagtop/internal/testkit/sectest"
)

const awsKeyID, awsSecret, awsRegion = "AKIDEXAMPLE", "aws-secret", "eu-west-1"

// signedForMSK reports whether a token is a URL for connecting to MSK, signed by AWS's Signature Version 4 with the test's key.
func signedForMSK(token string) bool {
	text, _ := base64.RawURLEncoding.DecodeString(token)
	signed, err := url.Parse(string(text))
	if err != nil {
		return false
	}
	query := signed.Query()
	signature, at := query.Get("X-Amz-Signature"), query.Get("X-Amz-Date")
	query.Del("X-Amz-Signature")
	query.Del("User-Agent")
	day, _, _ := strings.Cut(at, "T")
	scope := day + "/" + awsRegion + "/kafka-cluster/aws4_request"
	request := fmt.Appendf(nil, "GET\n/\n%s\nhost:kafka.%s.amazonaws.com\n\nhost\n%x", query.Encode(), awsRegion, sha256.Sum256(nil))
	key := []byte("AWS4" + awsSecret)
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", at, scope, sha256.Sum256(request))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return signature == hex.EncodeToString(key) && query.Get("Action") == "kafka-cluster:Connect" && query.Get("X-Amz-Credential") == awsKeyID+"/"+scope
}

// iamListener stands for an MSK broker: TLS, and OAUTHBEARER with a signed URL as the token.
func iamListener(t *testing.T) string {
	fake := kafkatest.Embedded(t, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{sectest.Identity("broker.pem")}})).Fake
	fake.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		answer := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		answer.SupportedMechanisms = []string{"OAUTHBEARER"}
		if request.(*kmsg.SASLHandshakeRequest).Mechanism != "OAUTHBEARER" {
			answer.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return answer, nil, true
	})
	fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		answer := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		_, token, _ := strings.Cut(strings.TrimRight(string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes), "\x01"), "auth=Bearer ")
		if !signedForMSK(token) {
			answer.ErrorCode, answer.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("Access denied")
		}
		return answer, nil, true
	})
	return fake.ListenAddrs()[0]
}

func TestAnMSKFileLogsInWithASignedToken(t *testing.T) {
	t.Parallel()
	u := newUser(t, "AWS_ACCESS_KEY_ID="+awsKeyID, "AWS_SECRET_ACCESS_KEY="+awsSecret, "AWS_REGION="+awsRegion, "LAGTOP_TIMEOUT=60s")
	file := u.writeFile("client.properties", `security.protocol=SASL_SSL
sasl.mechanism=AWS_MSK_IAM
sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;
sasl.client.callback.handler.class=software.amazon.msk.auth.iam.IAMClientCallbackHandler
ssl.truststore.location=`+u.writeFile("ca.jks", string(sectest.Store("ca.jks"))))
	doctor := []string{"doctor", "-b", iamListener(t), "--command-config", file}
	u.run(doctor...).exits(0).prints("logged in with OAUTHBEARER")

	u.Env = append(u.Env, "AWS_SECRET_ACCESS_KEY=another-secret")
	if refused := u.run(doctor...).exits(1).prints("FAILED   SASL", "Access denied", "IAM"); strings.Contains(refused.Stdout+refused.Stderr, "-secret") {
		t.Errorf("a secret is shown: %v", refused)
	}
}

package token

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
)

// AWS signs tokens for MSK's IAM access control. With neither Profile nor Role
// it uses the SDK's usual chain: environment, shared files, then the host's role.
type AWS struct {
	Region  string
	Profile string
	// Role is the ARN of a role to assume with the usual chain's credentials.
	Role string
}

// Fetch is a [Source].
func (a AWS) Fetch(ctx context.Context, _ Dial) (Token, error) {
	var (
		value  string
		expiry int64
		err    error
	)
	switch {
	case a.Role != "":
		value, expiry, err = signer.GenerateAuthTokenFromRole(ctx, a.Region, a.Role, "lagtop")
	case a.Profile != "":
		value, expiry, err = signer.GenerateAuthTokenFromProfile(ctx, a.Region, a.Profile)
	default:
		value, expiry, err = signer.GenerateAuthToken(ctx, a.Region)
	}
	if err != nil {
		// The SDK's own text may quote the output of a credential_process.
		return Token{}, fmt.Errorf("found no usable AWS credentials%s; \"aws sts get-caller-identity\" shows why", a.choice())
	}
	return Token{Value: value, Expiry: time.UnixMilli(expiry)}, nil
}

func (a AWS) choice() string {
	switch {
	case a.Role != "":
		return " for the role " + a.Role
	case a.Profile != "":
		return fmt.Sprintf(" in the profile %q", a.Profile)
	}
	return ""
}

var mskAddress = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|api\.aws):\d+$`)

// RegionOf is the region in an MSK broker's address, or empty.
func RegionOf(address string) string {
	if match := mskAddress.FindStringSubmatch(address); match != nil {
		return match[1]
	}
	return ""
}

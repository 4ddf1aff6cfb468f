package token

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
)

// AWS signs tokens for MSK's IAM access control. With neither Keys nor Profile
// it uses the SDK's usual chain: environment, shared files, then the host's role.
type AWS struct {
	Region  string
	Profile string
	Keys    Keys
	// Role, if it has an ARN, is assumed with those credentials.
	Role Role

	// provider is kept while it gives credentials that expire, which it renews. Others
	// are looked up for each token, since a tool may have written new ones to their file.
	provider aws.CredentialsProvider
}

// Keys are an IAM user's, or a session's.
type Keys struct{ ID, Secret, SessionToken string }

// Role is an IAM role, and how to assume it.
type Role struct{ ARN, SessionName, ExternalID, STSRegion string }

const (
	// defaultSessionName replaces the SDK's, which has the time in it. The name is
	// part of the principal, and a broker ends a session that is renewed as another.
	defaultSessionName = "lagtop"
	// renewalMargin is how long before their end credentials are renewed.
	renewalMargin = 5 * time.Minute
)

// Fetch is a [Source]. Its calls must not overlap.
func (a *AWS) Fetch(ctx context.Context, _ Dial) (Token, error) {
	found, err := a.retrieve(ctx)
	if err != nil {
		return Token{}, a.explain(err)
	}
	value, expiry, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, a.Region, credentials.StaticCredentialsProvider{Value: found})
	if err != nil {
		return Token{}, a.explain(err)
	}
	token := Token{Value: value, Expiry: time.UnixMilli(expiry)}
	if found.CanExpire && found.Expires.Before(token.Expiry) {
		token.Expiry = found.Expires
	}
	return token, nil
}

func (a *AWS) retrieve(ctx context.Context) (found aws.Credentials, err error) {
	provider := a.provider
	if provider == nil {
		if provider, err = a.newProvider(ctx); err != nil {
			return found, err
		}
	}
	a.provider = nil
	found, err = provider.Retrieve(ctx)
	if err == nil && found.CanExpire {
		a.provider = provider
	}
	return found, err
}

func (a *AWS) newProvider(ctx context.Context) (aws.CredentialsProvider, error) {
	sessionName := cmp.Or(a.Role.SessionName, defaultSessionName)
	renewEarly := func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewalMargin }
	options := []func(*config.LoadOptions) error{
		config.WithRegion(cmp.Or(a.Role.STSRegion, a.Region)),
		config.WithSharedConfigProfile(a.Profile),
		config.WithCredentialsCacheOptions(renewEarly),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName) }),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = cmp.Or(o.RoleSessionName, sessionName) }),
	}
	if a.Keys.ID != "" {
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(a.Keys.ID, a.Keys.Secret, a.Keys.SessionToken)))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil || a.Role.ARN == "" {
		return loaded.Credentials, err
	}
	assumed := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), a.Role.ARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = sessionName
		if a.Role.ExternalID != "" {
			o.ExternalID = &a.Role.ExternalID
		}
	})
	return aws.NewCredentialsCache(assumed, renewEarly), nil
}

// explain keeps only the code of a refusal. The SDK's own text may quote the output of a credential_process.
func (a *AWS) explain(err error) error {
	var detail string
	switch {
	case a.Role.ARN != "":
		detail = " for the role " + a.Role.ARN
	case a.Profile != "":
		detail = fmt.Sprintf(" in the profile %q", a.Profile)
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok && awsErrorCode.MatchString(refusal.ErrorCode()) {
		detail += " (AWS answered " + refusal.ErrorCode() + ")"
	}
	return fmt.Errorf("found no usable AWS credentials%s; \"aws sts get-caller-identity\" shows why", detail)
}

var awsErrorCode = regexp.MustCompile(`^[A-Za-z]{1,60}$`)

var mskAddress = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|api\.aws):\d+$`)

// RegionOf is the region in an MSK broker's address, or empty.
func RegionOf(address string) string {
	if match := mskAddress.FindStringSubmatch(address); match != nil {
		return match[1]
	}
	return ""
}

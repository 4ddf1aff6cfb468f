package config

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"lagtop/kafka/conn"
	"lagtop/kafka/conn/token"
)

// login is nil for no SASL.
func (r resolver) login(ctx context.Context, brokers []string) (conn.Login, error) {
	mechanism := r.values["sasl.mechanism"]
	switch name := strings.ToUpper(mechanism.text); name {
	case "":
		if user, given := r.values["sasl.username"]; given {
			return nil, user.errorf("a user name needs a mechanism too: --sasl-mechanism PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
		}
		return nil, nil
	case "GSSAPI":
		return r.kerberos(ctx, mechanism)
	case "OAUTHBEARER":
		source, err := r.tokenSource(ctx, mechanism)
		return conn.NewBearer(source, get(r.values, "sasl.oauth.extensions", parsePairs)), err
	case mechanismIAM:
		signer, err := r.awsSigner(ctx, mechanism, brokers[0])
		if err != nil {
			return nil, err
		}
		return conn.NewIAM(signer), nil
	default:
		user, given := r.values["sasl.username"]
		if !given {
			return nil, mechanism.errorf("%s needs a user name, from --sasl-username, sasl.username or sasl.jaas.config", name)
		}
		password, err := r.required(ctx, "sasl.password", fmt.Sprintf("the password of %q at %s", user.text, brokers[0]), mechanism)
		return conn.Password{Method: name, User: user.text, Secret: password}, err
	}
}

func (r resolver) awsSigner(ctx context.Context, mechanism value, broker string) (_ *token.AWS, err error) {
	text := func(name string) string { return r.values["sasl.aws."+name].text }
	signer := &token.AWS{
		Region:  cmp.Or(text("region"), token.RegionOf(broker), r.getenv("AWS_REGION"), r.getenv("AWS_DEFAULT_REGION")),
		Profile: text("profile"),
		Role:    token.Role{ARN: text("role_arn"), SessionName: text("role_session_name"), ExternalID: text("role_external_id"), STSRegion: text("sts_region")},
	}
	if signer.Region == "" {
		return nil, mechanism.errorf("the brokers' names do not tell their region; set AWS_REGION, or sasl.aws.region in config.yaml")
	}
	id, hasID := r.values["sasl.aws.access_key_id"]
	if key, hasKey := r.values["sasl.aws.secret_access_key"]; hasKey && !hasID {
		return nil, key.errorf("a secret access key needs its access key id too")
	}
	if hasID {
		signer.Keys.ID = id.text
		signer.Keys.Secret, err = r.required(ctx, "sasl.aws.secret_access_key", "the AWS secret access key", id)
		if err != nil {
			return nil, err
		}
		signer.Keys.SessionToken, err = r.password(ctx, "sasl.aws.session_token")
	}
	return signer, err
}

func (r resolver) tokenSource(ctx context.Context, mechanism value) (_ token.Source, err error) {
	if v, given := r.values["sasl.oauth.token"]; given {
		if v.form == fromFile {
			if _, err := r.secret(ctx, "sasl.oauth.token"); err != nil {
				return nil, err
			}
		}
		r.ask = nil // tokens are renewed while the screens have the terminal
		return token.Read(func(ctx context.Context) (string, error) { return r.secret(ctx, "sasl.oauth.token") }), nil
	}
	if grant, given := r.values[otherGrant]; given {
		return nil, grant.errorf("lagtop gets tokens only with a client id and secret; give it a command that prints one, in LAGTOP_SASL_OAUTH_TOKEN_COMMAND")
	}
	endpoint, given := r.values["sasl.oauth.token_url"]
	if !given {
		if subject, given := r.values["sasl.oauth.unsecured_subject"]; given {
			return token.Unsecured(subject.text), nil
		}
		return nil, mechanism.errorf("OAUTHBEARER needs a token endpoint, a token file or a command that prints a token " +
			"(LAGTOP_SASL_OAUTH_TOKEN_URL, _FILE or _COMMAND); lagtop cannot run a Java callback handler")
	}
	grant := token.ClientCredentials{
		Endpoint: get(r.values, "sasl.oauth.token_url", parseEndpoint),
		ID:       r.values["sasl.oauth.client_id"].text,
		Scope:    r.values["sasl.oauth.scope"].text,
		Audience: r.values["sasl.oauth.audience"].text,
	}
	if grant.ID == "" {
		return nil, endpoint.errorf("a token endpoint needs a client id too")
	}
	grant.Secret, err = r.required(ctx, "sasl.oauth.client_secret", fmt.Sprintf("the secret of client %q", grant.ID), endpoint)
	if err != nil {
		return nil, err
	}
	grant.Roots, err = r.roots(ctx, "sasl.oauth.ca")
	return grant.Fetch, err
}

# Every setting of lagtop, with its default. docs/connecting.md has examples.
#
# lagtop reads ~/.config/lagtop/config.yaml (under $XDG_CONFIG_HOME if that is
# set), or the file that --config names. A flag beats the environment, which
# beats this file. A key's variable is its path in capitals: sasl.username is
# LAGTOP_SASL_USERNAME. An empty value is the same as none. Paths start, and
# commands run, in this file's directory.
version: 1

# --- For every cluster. A context may set these too. ---

interval: 2s       # between refreshes
timeout: 10s       # the longest that one broker may keep lagtop waiting
read_only: false   # never join a group or change an offset; true anywhere wins
state_dir:         # the journal, mutes and caches; ~/.local/state/lagtop if empty
log_file:          # a debug log for bug reports, without secrets
client_id: lagtop

# What you expect of groups. For each limit, the first matching entry that has it wins.
groups:
  # - match: "billing-*"   # * stands for any text
  #   max_lag: 10000
  #   max_age: 5m
  #   min_members: 3
  #   max_silence: 10m     # of a topic that the group reads
  # - match: "scratch-*"
  #   mute: true
  # - match: nightly-export
  #   role: batch          # or service, throwaway, superseded, standby, connector; inferred if not set
  #   runs_every: 24h

# Kafka's consumer settings, for the consume pane.
consumer:
  # auto.offset.reset: earliest
  # isolation.level: read_committed
  # client.id: lagtop
  # group.instance.id:
  # partition.assignment.strategy:   # agrees with the group if empty
  # session.timeout.ms: 45000
  # heartbeat.interval.ms: 3000
  # max.poll.interval.ms: 300000
  # max.poll.records: 500
  # fetch.min.bytes: 1
  # fetch.max.bytes: 52428800
  # fetch.max.wait.ms: 500
  # max.partition.fetch.bytes: 1048576
  # auto.commit.interval.ms: 5000

# --- How to reach one cluster. Here they hold when no context is chosen; ---
# --- a context has its own and inherits none of them.                    ---

bootstrap_server:  # a list, or "a:9092,b:9092"; localhost:9092 if empty
command_config:    # a Java or librdkafka properties file; the keys below override it
color:             # of the cluster's name: red, green, yellow, blue, magenta, cyan, white or black
proxy:             # socks5://localhost:1080, for ssh -D
address_map:       # advertised: reachable, for ssh -L and port-forwards
  # kafka-1.internal:9092: localhost:19092
kafka_version:     # such as 2.8, only for a proxy that understands less than its brokers offer

# A key marked "secret" can instead be written KEY_file, KEY_command or KEY_env,
# to take it from a file, a shell command or a variable of your choice.
# A password that is needed and not set is asked for.
tls:
  enabled:         # true if empty and any other TLS setting is given
  verify: full     # or ca (skip the host name), or none
  ca:              # a PEM, JKS or PKCS12 file, or PEM text; the system's authorities if empty
  ca_password:     # secret
  cert:            # for mutual TLS, in the same forms
  cert_password:   # secret
  key:             # if it is not in cert
  key_password:    # secret; the same as cert_password if empty
sasl:
  mechanism:       # PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, OAUTHBEARER, GSSAPI or AWS_MSK_IAM
  username:
  password:        # secret
  oauth:
    token:         # secret; token_file and token_command are read again for each renewal
    token_url:     # or fetch tokens here, with client credentials
    client_id:
    client_secret: # secret
    scope:
    audience:
    ca:            # authorities for token_url; the system's if empty
    ca_password:   # secret
    extensions:    # name: value
    unsecured_subject: # or make unsigned tokens, for a development broker
  kerberos:
    service_name: kafka
    principal:     # the keytab's first if empty
    keytab:        # the ticket cache is used if empty
    ticket_cache:  # $KRB5CCNAME, default_ccache_name or /tmp/krb5cc_UID if empty
    config:        # $KRB5_CONFIG or /etc/krb5.conf if empty
  aws:
    region:        # from the brokers' names or $AWS_REGION if empty
    profile:
    access_key_id: # or these keys, in place of the SDK's usual chain
    secret_access_key: # secret
    session_token: # secret
    role_arn:      # a role to assume with those credentials
    role_session_name: # lagtop if empty
    role_external_id:
    sts_region:    # region if empty
schema_registry:   # for decoding records; see docs/decoding.md
  url:             # one URL, or a list to try in turn
  username:
  password:        # secret
  headers:         # name: value
  oauth:
    token:         # secret; a bearer token
    token_url:     # or fetch tokens here, with client credentials
    client_id:
    client_secret: # secret
    scope:
    audience:
    ca:            # authorities for token_url; the system's if empty
  tls:             # for an https URL; as for the brokers, whose settings it does not inherit
    verify: full
    ca:
    ca_password:   # secret
    cert:
    cert_password: # secret
    key:
    key_password:  # secret

topics:            # formats of the topics that are not text, JSON or the registry's
  # orders:
  #   key_format: long
  #   value_format: protos/order.proto#shop.Order
  #   proto_path: [protos]

# --- Named clusters, for --context and the x key. ---

context:           # the one to use when none is named
contexts:
  # prod:
  #   command_config: /etc/kafka/client.properties
  #   bootstrap_server: [kafka-1.example.com:9093, kafka-2.example.com:9093]
  #   color: red
  #   read_only: true
  # staging:
  #   bootstrap_server: kafka.staging.example.com:9093
  #   tls:
  #     enabled: true
  #   sasl:
  #     mechanism: SCRAM-SHA-512
  #     username: oncall
  #     password_command: pass show kafka/staging

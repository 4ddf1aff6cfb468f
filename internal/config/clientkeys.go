package config

import "strings"

func connectionKeys() []string { return strings.Fields(sharedKeys + javaKeys + librdkafkaKeys) }

// The security keys that Kafka's clients know. Any other key that starts with
// "ssl." or "sasl." is an error. Those that clientfile.go does not take tune
// things that lagtop does its own way, or that only a broker uses.
const (
	sharedKeys = `
		bootstrap.servers security.protocol
		ssl.cipher.suites ssl.endpoint.identification.algorithm ssl.key.password ssl.keystore.location ssl.keystore.password
		sasl.mechanism sasl.kerberos.service.name sasl.kerberos.kinit.cmd sasl.kerberos.min.time.before.relogin
		sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.scope
		sasl.oauthbearer.client.credentials.client.id sasl.oauthbearer.client.credentials.client.secret
		sasl.oauthbearer.assertion.algorithm sasl.oauthbearer.assertion.file sasl.oauthbearer.assertion.template.file
		sasl.oauthbearer.assertion.private.key.file sasl.oauthbearer.assertion.private.key.passphrase
		sasl.oauthbearer.assertion.claim.aud sasl.oauthbearer.assertion.claim.exp.seconds sasl.oauthbearer.assertion.claim.iss
		sasl.oauthbearer.assertion.claim.jti.include sasl.oauthbearer.assertion.claim.nbf.seconds sasl.oauthbearer.assertion.claim.sub
		sasl.oauthbearer.sub.claim.name`

	javaKeys = `
		ssl.protocol ssl.provider ssl.enabled.protocols ssl.engine.factory.class ssl.secure.random.implementation
		ssl.keymanager.algorithm ssl.trustmanager.algorithm
		ssl.keystore.type ssl.keystore.key ssl.keystore.certificate.chain
		ssl.truststore.type ssl.truststore.location ssl.truststore.password ssl.truststore.certificates
		ssl.client.auth ssl.principal.mapping.rules ssl.allow.dn.changes ssl.allow.san.changes
		sasl.jaas.config sasl.client.callback.handler.class sasl.login.callback.handler.class sasl.login.class
		sasl.kerberos.ticket.renew.window.factor sasl.kerberos.ticket.renew.jitter sasl.kerberos.principal.to.local.rules
		sasl.login.refresh.window.factor sasl.login.refresh.window.jitter sasl.login.refresh.min.period.seconds
		sasl.login.refresh.buffer.seconds sasl.login.connect.timeout.ms sasl.login.read.timeout.ms
		sasl.login.retry.backoff.ms sasl.login.retry.backoff.max.ms
		sasl.oauthbearer.jwt.retriever.class sasl.oauthbearer.jwt.validator.class sasl.oauthbearer.scope.claim.name
		sasl.oauthbearer.jwks.endpoint.url sasl.oauthbearer.jwks.endpoint.refresh.ms
		sasl.oauthbearer.jwks.endpoint.retry.backoff.ms sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms
		sasl.oauthbearer.clock.skew.seconds sasl.oauthbearer.expected.audience sasl.oauthbearer.expected.issuer
		sasl.oauthbearer.header.urlencode
		sasl.enabled.mechanisms sasl.mechanism.inter.broker.protocol sasl.mechanism.controller.protocol
		sasl.server.callback.handler.class sasl.server.max.receive.size`

	librdkafkaKeys = `
		metadata.broker.list enable.ssl.certificate.verification enable.sasl.oauthbearer.unsecure.jwt https.ca.location https.ca.pem
		ssl.ca.location ssl.ca.pem ssl.ca.certificate.stores ssl.certificate.location ssl.certificate.pem
		ssl.key.location ssl.key.pem ssl.crl.location ssl.curves.list ssl.sigalgs.list ssl.providers ssl.engine.location ssl.engine.id
		sasl.mechanisms sasl.username sasl.password sasl.kerberos.principal sasl.kerberos.keytab
		sasl.oauthbearer.config sasl.oauthbearer.method sasl.oauthbearer.client.id sasl.oauthbearer.client.secret
		sasl.oauthbearer.extensions sasl.oauthbearer.grant.type sasl.oauthbearer.metadata.authentication.type
		sasl.oauthbearer.assertion.private.key.pem sasl.oauthbearer.assertion.jwt.template.file`
)

// otherClientKeys are common settings that lagtop does not take. A file with only these is a client's, for plaintext.
const otherClientKeys = `
	client.id client.rack client.dns.lookup config.providers
	request.timeout.ms default.api.timeout.ms connections.max.idle.ms metadata.max.age.ms socket.timeout.ms
	retries retry.backoff.ms reconnect.backoff.ms reconnect.backoff.max.ms socket.connection.setup.timeout.ms
	send.buffer.bytes receive.buffer.bytes api.version.request broker.address.family
	group.id group.instance.id group.protocol auto.offset.reset enable.auto.commit isolation.level exclude.internal.topics
	session.timeout.ms heartbeat.interval.ms max.poll.records max.poll.interval.ms fetch.max.bytes max.partition.fetch.bytes
	key.deserializer value.deserializer key.serializer value.serializer
	acks batch.size linger.ms compression.type enable.idempotence max.request.size`

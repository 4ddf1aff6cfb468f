#!/usr/bin/env bash
# Writes stores/ anew with the tools that users make theirs with. Needs OpenSSL 3 and a JDK.
set -euo pipefail
rm -rf "$(dirname "$0")/stores" && mkdir "$(dirname "$0")/stores" && cd "$(dirname "$0")/stores"
work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT

cat >"$work/ca.cnf" <<CNF
[ca]
default_ca = any
[any]
database = $work/index
serial = $work/serial
new_certs_dir = $work
default_md = sha256
copy_extensions = copy
policy = names
[names]
commonName = supplied
CNF
touch "$work/index"

# issue NAME SUBJECT ISSUER KEY-TYPE [EXTENSION...] leaves NAME.crt and NAME.key in $work, valid from 2020 to $until.
issue() {
  local name=$1 subject=$2 issuer=$3 type=$4 args=() signer=(-cert "$work/$3.crt" -keyfile "$work/$3.key")
  shift 4
  [ "$issuer" != self ] || signer=(-selfsign -keyfile "$work/$name.key")
  [ "$type" != ec ] || args+=(-pkeyopt ec_paramgen_curve:P-256)
  for extension in "$@"; do args+=(-addext "$extension"); done
  openssl req -new -config /dev/null -newkey "$type" -noenc -subj "/CN=$subject" -keyout "$work/$name.key" -out "$work/$name.csr" "${args[@]}" 2>/dev/null
  openssl ca -batch -notext -config "$work/ca.cnf" -rand_serial -startdate 20200101000000Z -enddate "${until:-2120}0101000000Z" \
    "${signer[@]}" -in "$work/$name.csr" -out "$work/$name.crt" 2>/dev/null
}
authority=basicConstraints=critical,CA:TRUE
issue ca "Test CA" self ec $authority
issue other-ca "Other CA" self ec $authority
issue intermediate "Test Intermediate" ca ec $authority
issue broker broker ca ec subjectAltName=DNS:localhost,DNS:kafka-1.invalid,IP:127.0.0.1
issue common-name localhost ca ec keyUsage=digitalSignature
until=2021 issue expired expired ca ec subjectAltName=IP:127.0.0.1
issue client ops intermediate rsa:2048 extendedKeyUsage=clientAuth
issue stranger stranger other-ca ec extendedKeyUsage=clientAuth

cp "$work/ca.crt" ca.pem
cp "$work/other-ca.crt" other-ca.pem
for name in broker common-name expired stranger; do cat "$work/$name.key" "$work/$name.crt" >$name.pem; done
cat "$work"/{client,intermediate}.crt >client.crt
cp "$work/client.key" client.key
cat client.key client.crt >client.pem
key=(-in client.key -passout pass:key-secret)
openssl pkcs8 -topk8 "${key[@]}" -v2 aes-256-cbc -out client-aes.key
openssl pkcs8 -topk8 "${key[@]}" -v1 PBE-SHA1-3DES -out client-3des.key
openssl rsa -traditional "${key[@]}" -aes128 -out client-openssl.key 2>/dev/null
openssl x509 -in ca.pem -outform der -out ca.der

export12=(openssl pkcs12 -export -passout pass:store-secret)
"${export12[@]}" -in client.crt -inkey client.key -name client -out client.p12
"${export12[@]}" -in client.crt -inkey client.key -legacy -out client-legacy.p12
"${export12[@]}" -in ca.pem -nokeys -out ca-openssl.p12
trust=(keytool -importcert -noprompt -alias ca -file ca.pem -storepass store-secret)
"${trust[@]}" -storetype JKS -keystore ca.jks
"${trust[@]}" -storetype PKCS12 -keystore ca.p12
keytool -importkeystore -srckeystore client.p12 -srcstorepass store-secret -srcalias client \
  -deststoretype JKS -destkeystore client.jks -deststorepass store-secret -destkeypass key-secret
"${trust[@]}" -keystore client.jks
cp client.p12 two-keys.p12
keytool -genkeypair -keyalg EC -alias another -dname CN=another -validity 36500 -keystore two-keys.p12 -storepass store-secret
"${trust[@]}" -keystore two-keys.p12

# keytool cannot give a PKCS12 key a password of its own, though Java and Kafka can use one.
cat >"$work/Rekey.java" <<'JAVA'
class Rekey {
  public static void main(String[] args) throws Exception {
    char[] password = "store-secret".toCharArray();
    var store = java.security.KeyStore.getInstance(new java.io.File("client.p12"), password);
    store.setKeyEntry("client", store.getKey("client", password), "key-secret".toCharArray(), store.getCertificateChain("client"));
    try (var out = new java.io.FileOutputStream("client-own-password.p12")) { store.store(out, password); }
  }
}
JAVA
java "$work/Rekey.java"
chmod 644 ./*

# The deb and rpm packages, of what packaging/release has staged.
name: lagtop
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: The lagtop authors
license: MIT
description: |-
  top for Kafka consumer groups
  Shows which consumer group is in trouble, why, and what fixes it safely.
contents:
  - { src: dist/stage/lagtop/lagtop, dst: /usr/bin/lagtop }
  - { src: dist/stage/lagtop/man/*.1.gz, dst: /usr/share/man/man1/ }
  - { src: dist/stage/lagtop/completions/lagtop.bash, dst: /usr/share/bash-completion/completions/lagtop }
  - { src: dist/stage/lagtop/completions/lagtop.fish, dst: /usr/share/fish/vendor_completions.d/lagtop.fish }
  - { src: dist/stage/lagtop/completions/_lagtop, dst: /usr/share/zsh/vendor-completions/_lagtop, packager: deb }
  - { src: dist/stage/lagtop/completions/_lagtop, dst: /usr/share/zsh/site-functions/_lagtop, packager: rpm }
  - { src: dist/stage/lagtop/*.md, dst: /usr/share/doc/lagtop/ }
  - { src: dist/stage/lagtop/config.example.yaml, dst: /usr/share/doc/lagtop/config.example.yaml }
  - { src: dist/stage/lagtop/LICENSE, dst: /usr/share/doc/lagtop/copyright }
  - { src: dist/stage/lagtop/docs, dst: /usr/share/doc/lagtop/docs, type: tree }
  - { src: dist/stage/lagtop/monitoring, dst: /usr/share/lagtop, type: tree }
  - { src: dist/stage/lagtop/systemd/lagtop.service, dst: /usr/lib/systemd/system/lagtop.service }
  - { src: dist/stage/lagtop/systemd/lagtop.sysusers, dst: /usr/lib/sysusers.d/lagtop.conf }
  - { src: dist/stage/lagtop/systemd/lagtop.default, dst: /etc/default/lagtop, type: config|noreplace }
scripts:
  postinstall: packaging/systemd/postinstall
  preremove: packaging/systemd/preremove

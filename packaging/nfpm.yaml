# The .deb and the .rpm. build.sh sets the variables; STAGE is what the Linux archive holds.
name: reflex
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: The Reflex authors
homepage: https://github.com/otelcol-reflex/reflex
license: Apache-2.0
description: |-
  OpenTelemetry Collector that finds patterns in events and acts on them
  Rules in EPL find windows, sequences and absences in logs, metrics and spans.
  Their matches go to webhooks, databases, logs and operations on probes.

contents:
  - {src: "${STAGE}/otelcol-reflex", dst: /usr/bin/otelcol-reflex, expand: true}
  - {src: "${STAGE}/reflex", dst: /usr/bin/reflex, expand: true}
  - {src: "${STAGE}/reflex.service", dst: /usr/lib/systemd/system/reflex.service, expand: true}

  - {dst: /etc/reflex, type: dir}
  - {dst: /etc/reflex/rules, type: dir}
  - {src: "${STAGE}/config.yaml", dst: /etc/reflex/config.yaml, type: config|noreplace, expand: true}
  - {src: "${STAGE}/rules/*", dst: /etc/reflex/rules/, type: config|noreplace, expand: true}
  - {src: packaging/linux/environment, dst: /etc/reflex/environment, type: config|noreplace, file_info: {mode: 0600}}

  - {src: "${STAGE}/completions/reflex.bash", dst: /usr/share/bash-completion/completions/reflex, expand: true}
  - {src: "${STAGE}/completions/otelcol-reflex.bash", dst: /usr/share/bash-completion/completions/otelcol-reflex, expand: true}
  - {src: "${STAGE}/completions/*.fish", dst: /usr/share/fish/vendor_completions.d/, expand: true}
  - {src: "${STAGE}/completions/reflex.zsh", dst: /usr/share/zsh/vendor-completions/_reflex, packager: deb, expand: true}
  - {src: "${STAGE}/completions/otelcol-reflex.zsh", dst: /usr/share/zsh/vendor-completions/_otelcol-reflex, packager: deb, expand: true}
  - {src: "${STAGE}/completions/reflex.zsh", dst: /usr/share/zsh/site-functions/_reflex, packager: rpm, expand: true}
  - {src: "${STAGE}/completions/otelcol-reflex.zsh", dst: /usr/share/zsh/site-functions/_otelcol-reflex, packager: rpm, expand: true}

  - {dst: /usr/share/reflex, type: dir}
  - {src: "${STAGE}/examples", dst: /usr/share/reflex/examples, type: tree, expand: true}
  - {src: "${STAGE}/deploy", dst: /usr/share/reflex/deploy, type: tree, expand: true}
  - {src: "${STAGE}/docs", dst: /usr/share/reflex/docs, type: tree, expand: true}
  - {src: "${STAGE}/LICENSE", dst: /usr/share/doc/reflex/copyright, expand: true}

scripts:
  postinstall: packaging/linux/postinstall.sh
  preremove: packaging/linux/preremove.sh
  postremove: packaging/linux/postremove.sh

overrides:
  deb: {depends: [passwd]}
  rpm: {depends: [/usr/sbin/useradd]}

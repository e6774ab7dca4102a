#!/bin/sh
# dpkg passes "configure" and, unless this is the first install, the old version. rpm passes 1, or 2 on an upgrade.
set -e

if ! id reflex >/dev/null 2>&1; then
	useradd --system --user-group --home-dir /var/lib/reflex --no-create-home --shell /usr/sbin/nologin reflex
fi

command -v systemctl >/dev/null || exit 0
case "$1:${2-}" in
configure: | 1:) systemctl enable reflex.service ;;
esac
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	if systemctl --quiet is-enabled reflex.service || systemctl --quiet is-active reflex.service; then
		systemctl --no-block restart reflex.service
	fi
fi

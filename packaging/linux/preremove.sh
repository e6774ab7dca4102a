#!/bin/sh
# On a removal, but not an upgrade, dpkg passes "remove" and rpm passes 0. The state and its user stay.
set -e

if [ "$1" = remove ] || [ "$1" = 0 ]; then
	if [ -d /run/systemd/system ]; then
		systemctl stop reflex.service
	fi
	# dpkg takes a later install for an upgrade, which would not enable the unit again.
	if [ "$1" = 0 ] && command -v systemctl >/dev/null; then
		systemctl disable reflex.service
	fi
fi

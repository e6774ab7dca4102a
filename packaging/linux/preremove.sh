#!/bin/sh
# On a removal, but not an upgrade, dpkg passes "remove" and rpm passes 0.
set -e

if { [ "$1" = remove ] || [ "$1" = 0 ]; } && [ -d /run/systemd/system ]; then
	systemctl stop reflex.service
fi

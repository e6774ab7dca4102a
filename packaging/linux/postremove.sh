#!/bin/sh
# The state and its user stay. So does the unit's link until dpkg purges, since it takes a reinstall for an upgrade.
set -e

if [ "$1" = purge ] || [ "$1" = 0 ]; then
	rm -f /etc/systemd/system/multi-user.target.wants/reflex.service
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi

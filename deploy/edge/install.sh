#!/usr/bin/env bash
# Sets up a Debian 12 or Ubuntu 24.04 board, as root, from a clone:
#   deploy/edge/install.sh BUNDLE [LIBMALI.deb]
set -euo pipefail
here=$(dirname "$(realpath "$0")")
bundle=$(realpath -e "${1:?name the folder that mien edge compile wrote}")
packages=(python3-venv clinfo udev ${2:+"$(realpath -e "$2")"})

apt-get update --quiet
apt-get install --yes --no-install-recommends "${packages[@]}"
id mien >/dev/null 2>&1 ||
  useradd --groups video --system --home-dir /var/lib/mien --shell /usr/sbin/nologin mien

umask 022
python3 -m venv /opt/mien/venv
/opt/mien/venv/bin/pip install --quiet "$here/../..[edge]"
install -D --mode 644 --target-directory /opt/mien/bundle "$bundle"/*
install -D --mode 644 --target-directory /etc/systemd/system "$here/mien-edge@.service"
install -D --mode 644 --target-directory /etc/udev/rules.d "$here/50-mali.rules"
install -d /etc/mien
install -d --owner mien --mode 700 /var/lib/mien
[[ ! -d /run/systemd/system ]] || systemctl daemon-reload

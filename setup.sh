#!/bin/sh
# Installs what building and testing libgpumat needs and this machine lacks. The CUDA toolkit is
# optional, and is not installed here.
set -eu

if [ $# -gt 0 ]; then
  echo "Usage: ./setup.sh" >&2
  echo "Installs make, g++, pkg-config, OpenBLAS, CMocka and Python's headers with apt-get," >&2
  echo "where missing." >&2
  case $1 in -h | --help) exit 0 ;; *) exit 2 ;; esac
fi

has() { command -v "$1" >/dev/null; }

missing=
for tool in make g++ pkg-config; do
  has "$tool" || missing="$missing $tool"
done
/sbin/ldconfig -p | grep -qF libopenblas.so.0 || missing="$missing libopenblas0"
pkg-config --exists cmocka 2>/dev/null || missing="$missing libcmocka-dev"
has python3 && [ -e "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] ||
  missing="$missing python3-dev"

if [ -n "$missing" ]; then
  sudo=
  [ "$(id -u)" -eq 0 ] || sudo=sudo
  if ! has apt-get || ! has "${sudo:-env}"; then
    echo "setup.sh needs apt-get, and root or sudo. Install these yourself:$missing" >&2
    exit 1
  fi
  echo "Installing:$missing"
  $sudo apt-get update
  # shellcheck disable=SC2086 # one word for each package
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $missing
fi
echo "Everything is in place. Next: make demo"

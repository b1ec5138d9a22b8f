#!/usr/bin/env bash
# Usage: rusticl-python.sh ARGUMENT...
#
# Runs the Python of .venv with Mesa's rusticl as its only OpenCL driver. The device is llvmpipe,
# which uses the processor but is presented as a GPU. `packages.sh rusticl` provides the driver.
set -euo pipefail

top=$(dirname "$(dirname "$(realpath "$0")")")
unpacked=$top/build/rusticl

export PATH=$top/.venv/bin:$PATH RUSTICL_ENABLE=llvmpipe RUSTICL_DEVICE_TYPE=gpu
export OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd
unset OCL_ICD_FILENAMES
[ -e "$unpacked$OCL_ICD_VENDORS" ] || exec "$top/.venv/bin/python" "$@"

# A later release's driver needs that release's libc, and so its loader. Python takes this link for
# sys.executable, so the interpreters that it starts come through here too.
itself=$top/.venv/bin/rusticl-python
[ -L "$itself" ] || ln -s "$top/tools/rusticl-python.sh" "$itself"
libraries=$unpacked/usr/lib/$(uname -m)-linux-gnu
OCL_ICD_VENDORS=$unpacked$OCL_ICD_VENDORS
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries" --argv0 "$itself" \
    "$top/.venv/bin/python" "$@"

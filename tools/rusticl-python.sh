#!/usr/bin/env bash
# Usage: rusticl-python.sh ARGUMENT...
#
# Runs the Python of .venv with Mesa's rusticl as its only OpenCL driver. The device is llvmpipe,
# which uses the processor but is presented as a GPU. `packages.sh rusticl` provides the driver.
set -euo pipefail

top=$(dirname "$(dirname "$(realpath "$0")")")
unpacked=$top/build/rusticl
# Python takes this link for sys.executable, so the interpreters that it starts come through here.
itself=$top/.venv/bin/rusticl-python
[ -d "$unpacked" ] || unpacked=

if [ "$0" != "$itself" ]; then # those keep the environment that they are given
    export PATH=$top/.venv/bin:$PATH RUSTICL_ENABLE=llvmpipe RUSTICL_DEVICE_TYPE=gpu
    export OCL_ICD_VENDORS=$unpacked/etc/OpenCL/vendors/rusticl.icd
    export MESA_SHADER_CACHE_DIR=${MESA_SHADER_CACHE_DIR:-${XDG_CACHE_HOME:-$top/build/cache}}
    mkdir -p "$MESA_SHADER_CACHE_DIR"
    unset OCL_ICD_FILENAMES
fi
[ -n "$unpacked" ] || exec "$top/.venv/bin/python" "$@"

# A later release's driver needs that release's libc, and so its loader.
[ -L "$itself" ] || ln -s "$top/tools/rusticl-python.sh" "$itself"
libraries=$unpacked/usr/lib/$(uname -m)-linux-gnu
exec "$libraries"/ld-linux-*.so.? --library-path "$libraries" --argv0 "$itself" \
    "$top/.venv/bin/python" "$@"

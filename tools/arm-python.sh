#!/usr/bin/env bash
# Usage: arm-python.sh DIR REQUIREMENT...
#
# Makes DIR a virtual environment whose bin/python is Debian's aarch64 CPython under qemu-user, or
# adds packages to one made before. QEMU_CPU picks the core. It needs no binfmt handler or root.
# DIR/python.ini is a Meson cross file for building that interpreter's extension modules.
set -euo pipefail

dir=$(realpath -m -- "$1")
shift
root=$dir/sysroot

if [ ! -x "$dir/bin/python" ] || [ ! -d "$root/usr/include" ]; then
    "$(dirname "$0")/unpack-debs.sh" --architecture arm64 "$root" python3 libpython3-dev libstdc++6
    # Debian 13 keeps everything under /usr, and leaves this link to a package not unpacked here.
    [ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
    printf 'home = %s\ninclude-system-site-packages = false\n' "$root/usr/bin" >"$dir/pyvenv.cfg"
    mkdir -p "$dir/bin"
    # qemu's -0 makes this wrapper sys.executable, so the interpreter can start itself.
    cat >"$dir/bin/python" <<'WRAPPER'
#!/bin/sh
dir=$(dirname "$(dirname "$(readlink -f "$0")")")
export QEMU_CPU="${QEMU_CPU:-cortex-a76}"
exec qemu-aarch64-static -L "$dir/sysroot" -0 "$dir/bin/python" "$dir/sysroot/usr/bin/python3" "$@"
WRAPPER
    chmod +x "$dir/bin/python"
fi

read -r version glibc_minor suffix < <("$dir/bin/python" -c '
import os, sys, sysconfig
glibc = os.confstr("CS_GNU_LIBC_VERSION").split(".")[1]
print("%d.%d" % sys.version_info[:2], glibc, sysconfig.get_config_var("EXT_SUFFIX"))')
site=$dir/lib/python$version/site-packages

# Debian's pyconfig.h includes the real one from usr/include, whose libc must not hide the compiler's.
cat >"$dir/python.ini" <<CROSS
[properties]
python_includes = ['-isystem$root/usr/include/python$version', '-idirafter$root/usr/include']
extension_suffix = '$suffix'
CROSS

# The host's pip unpacks the wheels, and must be told each tag that it may accept.
platforms=(--platform manylinux2014_aarch64)
for minor in $(seq 17 "$glibc_minor"); do
    platforms+=(--platform "manylinux_2_${minor}_aarch64")
done
python3 -m pip install --quiet --disable-pip-version-check --no-warn-conflicts --upgrade \
    "${platforms[@]}" --implementation cp --python-version "$version" \
    --only-binary=:all: --no-compile --target "$site" "$@"
rm -rf "${site:?}/bin" # these scripts would start the host's Python

# Bytecode is portable, and slow to compile under emulation.
if python3 -c "import sys; sys.exit('%d.%d' % sys.version_info[:2] != '$version')"; then
    python3 -m compileall -qq -x '/tests?/' "$root/usr/lib/python$version" "$site" || true
fi

#!/usr/bin/env bash
# Usage: packages.sh NEED...
#
# Checks for system software. As root on Debian it installs what is missing; otherwise it shows the
# command that would. Prints the needs that remain unmet, and fails if there are any.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
local_oclgrind=build/oclgrind
local_rusticl=build/rusticl

have() { command -v "$1" >/dev/null; }
on_arm() { [ "$(uname -m)" = aarch64 ]; }
compiles() { echo '#include <pthread.h>' | "$@" -E - >/dev/null 2>&1; }
apt_offers() { apt-cache policy "$1" 2>/dev/null | grep 'Candidate: [0-9]' >/dev/null; }
# Debian 12 has an early rusticl, so there Debian 13's is unpacked. Its libclc and clang's headers
# must be where the system would have them, and Debian 12 packages only the headers.
borrows_rusticl() { grep -qsx VERSION_CODENAME=bookworm /etc/os-release; }

has_rusticl() {
    local root=
    ! borrows_rusticl || root=$local_rusticl
    [ -e $root/etc/OpenCL/vendors/rusticl.icd ] && [ -e /usr/lib/clc/spirv64-mesa3d-.spv ] &&
        { [ -z "$root" ] || [ -e /usr/lib/llvm-19/lib/clang/19/include/opencl-c-base.h ]; }
}

unpack_rusticl() {
    if [ ! -d $local_rusticl ]; then
        rm -rf $local_rusticl.partial
        tools/unpack-debs.sh --release trixie $local_rusticl.partial mesa-opencl-icd libc6 &&
            mv $local_rusticl.partial $local_rusticl || return
    fi
    [ ! -e /usr/lib/clc/spirv64-mesa3d-.spv ] || return 0
    local copy=(install -Dm644 -t /usr/lib/clc $local_rusticl/usr/lib/clc/spirv*.spv)
    if [ "$(id -u)" = 0 ]; then "${copy[@]}"; else echo "For rusticl, run: sudo ${copy[*]}"; fi
}

is_met() {
    case $1 in
    python) "$python" -c 'import ensurepip' 2>/dev/null ;;
    python-headers) "$python" -c 'import os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null ;;
    compiler) compiles ${CC:-cc} ;;
    sanitizers) [ -e "$(gcc -print-file-name=libtsan.so 2>/dev/null)" ] ;;
    arm-compiler) compiles aarch64-linux-gnu-gcc ;;
    emulator) on_arm || { have qemu-aarch64-static && have apt-get; } ;;
    opencl) [ -e /etc/OpenCL/vendors/pocl.icd ] ;;
    oclgrind) have oclgrind || [ -x $local_oclgrind/usr/bin/oclgrind ] ;;
    rusticl) has_rusticl ;;
    llvm) have llvm-mca-19 ;;
    *) have "$1" ;;
    esac
}

packages_for() {
    case $1 in
    python) echo python3-venv ;;
    python-headers) echo python3-dev ;;
    compiler | sanitizers) echo gcc libc6-dev ;;
    arm-compiler) on_arm && echo gcc libc6-dev || echo gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
    emulator) echo qemu-user-static ;;
    opencl) echo pocl-opencl-icd ;;
    oclgrind) ! apt_offers oclgrind || echo oclgrind ;;
    rusticl) echo libclang-common-19-dev && { borrows_rusticl || echo mesa-opencl-icd; } ;;
    llvm) echo llvm-19 ;;
    micromamba) ! apt_offers micromamba || echo micromamba ;;
    *) echo "$1" ;;
    esac
}

unmet() { for need in "$@"; do is_met "$need" || echo "$need"; done; }
wanted() { for need in $(unmet "$@"); do packages_for "$need"; done | xargs -rn1 | sort -u | xargs; }

export LC_ALL=C
if [ -n "$(unmet "$@")" ] && have apt-get; then
    if [ "$(id -u)" = 0 ]; then
        apt-get -qq update >&2 || true # one dead source need not stop the rest
        packages=$(wanted "$@")
        if [ -n "$packages" ]; then
            echo "Installing $packages" >&2
            DEBIAN_FRONTEND=noninteractive \
                apt-get -qq install --no-install-recommends $packages >/dev/null || true
        fi
    fi
    # Debian 13 has no Oclgrind, but runs the one from Debian 12.
    if [[ " $* " = *" oclgrind "* ]] && ! is_met oclgrind && ! apt_offers oclgrind; then
        tools/unpack-debs.sh --release bookworm $local_oclgrind oclgrind >&2 || true
    fi
    if [[ " $* " = *" rusticl "* ]] && ! is_met rusticl && borrows_rusticl; then
        unpack_rusticl >&2 || true
    fi
fi

remaining=$(unmet "$@")
if [ -n "$remaining" ]; then
    echo "Missing:" $remaining >&2
    packages=$(wanted "$@")
    [ -z "$packages" ] ||
        echo "On Debian, run: sudo apt-get update && sudo apt-get install $packages" >&2
    ! grep -qx micromamba <<<"$remaining" ||
        echo "Where no package has micromamba, install it as its manual says, on the PATH." >&2
    echo "$remaining"
    exit 1
fi

if [[ " $* " = *" python "* ]] && "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 11))'; then
    echo "$("$python" -V) is too old: name Python 3.11 or later, as in make PYTHON=python3.12" >&2
    exit 1
fi

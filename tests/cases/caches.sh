# shellcheck shell=bash

# Gives the real cache a folder, and for sccache a server, of this case's own.
use_cache() {
    cache=$1
    export PATH=$PATH:$FIXTURES/programs/bin CCACHE_DIR=$PWD/cache SCCACHE_DIR=$PWD/cache SCCACHE_SERVER_UDS=$TMPDIR/sccache
    need "$cache"
    if [ "$cache" = sccache ]; then trap 'sccache --stop-server >/dev/null' EXIT; fi
}

hits() {
    if [ "$cache" = sccache ]; then
        sccache --show-stats | awk '/^Cache hits \(CUDA\)/ { hits = $NF } END { print hits + 0 }'
    else
        ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { hits += $2 } END { print hits }'
    fi
}

# marked_source HOST DEVICE: each side's code gets its mark from a header that the other side does not read.
marked_source() {
    echo "#define MARK \"host-$1-\" EXTRA" >host.h
    echo "#define MARK \"device-$2\"" >device.h
    cat >main.cpp <<'SOURCE'
#ifdef ADDED
#define EXTRA "added"
#else
#define EXTRA "plain"
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#include "device.h"
#else
#include "host.h"
#endif
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
const char* on_host() { return MARK; }
__global__ void on_device(const char** mark) { *mark = MARK; }
SOURCE
    # ccache's fast way does not trust a file as new as the compile.
    touch -d '1 minute ago' host.h device.h main.cpp
}

# gives MARK COMMAND...
gives() {
    rm -f main.o
    "${@:2}" -c main.cpp -o main.o
    grep -aq -e "$1" main.o
}

follows_code() {
    marked_source one one
    gives host-one "$@"
    gives host-one "$@"
    test "$(hits)" = 1
    marked_source two one
    gives host-two "$@"
    marked_source two two
    gives device-two "$@"
}

# follows_settings VARIABLE COMMAND...: a quirk, and a flag in that variable.
follows_settings() {
    gives host-two-plain "${@:2}"
    printf "[[quirk]]\nid = 'a'\nadd = ['-DADDED']\n" >bridle.toml
    gives host-two-added "${@:2}"
    rm bridle.toml
    gives host-two-plain "${@:2}"
    gives host-two-added env "$1=-DADDED" "${@:2}"
}

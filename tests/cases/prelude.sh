# shellcheck shell=bash
# What every case starts with. A case passes when its script ends with status 0; 77 is a skip.
set -eEu
ulimit -c 0
trap 'echo "stopped at line $LINENO: $BASH_COMMAND" >&2; tail -n 30 err log 2>/dev/null | cut -c 1-300 >&2' ERR
export PATH=$PATH:$BUILD/bin

skip() {
    echo "skipped: $*"
    exit 77
}

need() {
    for program; do command -v "$program" >/dev/null || skip "$program is not installed"; done
}

# Puts that release of CUDA first on PATH: the system's, or the one that tests/install-toolkits fetched.
toolkit() {
    local root=${TEST_TOOLKITS:-$BUILD/toolkits}/cuda-$1
    if ! nvcc --version 2>/dev/null | grep -q "release $1,"; then
        [ -x "$root/bin/nvcc" ] || skip "CUDA $1 is not installed"
        export PATH=$root/bin:$PATH CUDA_ROOT=$root NVCC_PREPEND_FLAGS=-ccbin=/usr/bin/g++
    fi
}

# Each runs a command with its messages in the file err.
passes() { "$@" 2>err; }
fails() { if "$@" 2>err; then return 1; fi; }

says() { grep -qE -e "$1" "${2:-err}"; }
lacks() { if grep -E -e "$1" "${2:-err}"; then return 1; fi; }

# refuses PATTERN COMMAND...: the command fails with one line from bridle, and writes no file.
refuses() {
    local pattern=$1 before
    shift
    touch err
    before=$(ls -R)
    fails "$@"
    says "^bridle: .*$pattern"
    test "$(wc -l <err)" = 1
    test "$(ls -R)" = "$before"
}

# Waits until a command succeeds.
eventually() {
    for _ in $(seq 600); do
        if "$@" >/dev/null 2>&1; then return; fi
        sleep 0.05
    done
    return 1
}

# Copies a source that makes a real compiler fail.
crash() { cp "$TESTS/crashes/$1" "${2:-.}"; }

# cured HOW COMMAND...: through bridle, the command builds device code into main.o, and says how in a few lines.
cured() {
    local how=$1
    shift
    passes bridle "$@"
    says "^bridle: built it .*$how"
    test "$(wc -l <err)" -le 5
    grep -aq _fatbin main.o
    no_leftovers
}

# explained MESSAGE COMMAND...: through bridle, it fails with the compiler's own message and status, and a diagnosis.
explained() {
    local message=$1 bare=0 status=0
    shift
    BRIDLE_RECOVER=off "$@" 2>err || bare=$?
    says "$message"
    bridle "$@" 2>err || status=$?
    test "$status" = "$bare"
    says "$message"
    says '^bridle: .*no safe change cures it'
    test ! -e main.o
}

no_leftovers() { test -z "$(find "$TMPDIR" -name 'bridle-*')"; }
remedy_ids() { grep -A 1 -F '[[remedy]]' "$TESTS/../config/remedies.toml" | sed -n 's/^id = "\(.*\)"/\1/p' | paste -sd ,; }

# Injects a fault into one stage of the real toolkit, where no real crash is to be had; see faulty-toolkit.
faulty() {
    need nvcc
    "$TESTS/tools/faulty-toolkit" kit "$@"
    export BRIDLE_NVCC=$PWD/kit/bin/nvcc
}
stage_runs() { wc -l <kit/calls; }

# Builds each program in tests/differential with the skip and without it. Its name says which way it must go.
differential() {
    local source way
    for source in "$TESTS"/differential/*.cpp; do
        for way in on off; do
            BRIDLE_SKIP_NVCC=$way "$CXX" -std=c++17 -O2 -arch=sm_80 --extended-lambda -c "$source" -o $way.o 2>err
            "$CXX" $way.o -o $way
            ./$way >$way.txt
        done
        test -s on.txt
        diff on.txt off.txt
        if grep -aq _fatbin on.o; then way=needs; else way=skips; fi
        [[ $source == */$way-* ]] || { echo "$source $way nvcc" && return 1; }
    done
}

# Builds and runs the demo project with these CMake arguments, and expects bridle to have cured it.
demo_is_cured() {
    rm -rf demo
    cmake -G Ninja -S "$TESTS/../share/demo" -B demo "$@" >log 2>&1
    ninja -C demo >log
    says '^bridle: built it ' log
    demo/demo
    ninja -C demo -n | grep -q 'no work'
}

# CMake's HIP language looks for ROCm's own layout, which this lays over Debian's.
debian_hip_language() {
    mkdir -p rocm/{bin,lib}
    ln -s /usr/lib/llvm-15/lib/clang rocm/lib/clang
    export CMAKE_PREFIX_PATH=$PWD/rocm
    ln -s /usr/lib/*-linux-gnu/cmake rocm/lib/cmake
    # shellcheck disable=SC2034
    hip_language=(-DGPU=HIP -DLANGUAGE=HIP -DCMAKE_HIP_ARCHITECTURES=gfx90a -DCMAKE_HIP_COMPILER_ROCM_ROOT="$PWD/rocm"
        "-DCMAKE_HIP_FLAGS=--rocm-path=/usr --hip-device-lib-path=$(echo /usr/lib/*-linux-gnu/amdgcn/bitcode)")
}

case $ROLE in
    nvcc) need nvcc && export CXX=$BUILD/bin/bridle-nvcc ;;
    hipcc) need hipcc && export CXX=$BUILD/bin/bridle-hipcc ;;
esac

# shellcheck shell=bash

module_state() { env | grep -E '^(PATH|OMPI_CXX|MPICH_CXX|CMAKE_TOOLCHAIN_FILE|BRIDLE_[A-Z_]*)=' | sort; }

# With the caller's `module`, and the modulefiles of that kind.
loads_and_unloads() {
    local links="$PWD/my links" round
    # Lmod takes repeats out of PATH.
    PATH=$(tr : '\n' <<<"$PATH" | awk '!seen[$0]++' | paste -sd :)
    export HOME=$PWD
    bridle link --gpu cuda "$links" >log
    cp -r "$links/modulefiles/$1" modules
    module use "$PWD/modules"
    for round in bare with-values; do
        module_state >before
        module load bridle
        test "$(command -v nvcc)" = "$links/nvcc"
        test "$(command -v "$OMPI_CXX") $(command -v "$MPICH_CXX")" = "$links/nvcc_wrapper $links/nvcc_wrapper"
        test "$CMAKE_TOOLCHAIN_FILE" -ef "$BUILD/share/bridle/toolchain.cmake"
        [ $round = bare ] || test "$BRIDLE_TOOLCHAIN_FILE" = /own.cmake
        mpicxx --version | grep 'Cuda compilation tools'
        module unload bridle
        module_state | diff before -
        export OMPI_CXX=clang++ CMAKE_TOOLCHAIN_FILE=/own.cmake
    done
}

# demo_as_a_user PREFIX GPU: the installed demo, in a read-only tree, with the default state folders, and not as root.
demo_as_a_user() {
    local as_user=()
    mkdir -m 777 home
    [ "$(id -u)" != 0 ] || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    chmod a+rx .. .
    chmod -R a+rX,a-w "$1"
    "${as_user[@]}" env -u BRIDLE_STATE_DIR -u XDG_CONFIG_HOME HOME="$PWD/home" TMPDIR="$PWD/home" \
        "$1/share/bridle/demo/run" "$2" >log 2>&1
    chmod -R u+w "$1"
    says '^bridle: built it with' log
    ls home/.local/state/bridle/journal-v1 "$1"/share/{man/man5/bridle.toml.5*,doc/bridle/quirks.md,bridle/bridle.schema.json}
}

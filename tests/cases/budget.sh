# shellcheck shell=bash
# One budget holds all that bridle causes, and nothing outlives the build.

device_pass=(clang++-19 -x hip --offload-arch=gfx90a -nogpuinc -nogpulib --cuda-device-only -w -S)

need_namespaces() { unshare -mpf --mount-proc true 2>/dev/null || skip "namespaces need root"; }
under_cap() { passes "$TESTS/tools/under-cap" "$@"; says '"exit": 0.*"kills": 0'; }

# wide_strings NAME COUNT: each costs clang 40 MB, and little time.
wide_strings() {
    printf '#define S0 "%01000d"\n' 0
    for level in 1 2 3 4; do echo "#define S$level $(for _ in {1..10}; do printf 'S%s ' $((level - 1)); done)"; done
    for number in $(seq "$2"); do echo "static const wchar_t* const $1$number = L\"\" S4;"; done
}

# sources_that_share NAME...: each includes common.h, and the Makefile turns it into assembly.
sources_that_share() {
    need clang++-19
    [ -e common.h ] || echo 'int shared();' >common.h
    for name; do printf '#include "common.h"\n__attribute__((device)) int %s;\n' "$name" >"$name.hip"; done
    printf 'all: %s\n%%.s: %%.hip\n\tbridle %s $< -o $@\n' "${*/%/.s}" "${device_pass[*]}" >Makefile
}

four_hogs() {
    for name in a b c d; do echo '200 300' >$name.cpp; done
    printf 'all: a.o b.o c.o d.o\n%%.o: %%.cpp\n\tbridle hog -c $< -o $@\n' >Makefile
    export BRIDLE_STAGE_CACHE=off BRIDLE_MEMORY_LIMIT=350M BRIDLE_RECOVER=off
}

# with_full FOLDERS COMMAND...: each folder is a file system with no room, and the default state folders are in use.
with_full() {
    need_namespaces
    mkdir -p home
    env -u BRIDLE_STATE_DIR -u XDG_CACHE_HOME -u XDG_STATE_HOME -u XDG_RUNTIME_DIR HOME="$PWD/home" unshare -m bash -ec '
        for folder in $1; do mount -t tmpfs -o size=4k none "$folder"; head -c 4k /dev/zero >"$folder/other"; done
        shift; "$@"' - "$@"
}

test_a_full_dev_shm_moves_the_ledger() {
    four_hogs
    with_full /dev/shm "$TESTS/tools/under-cap" 350 make -j4 2>err
    says '"exit": 0.*"kills": 0'; lacks '^bridle:'
}

test_with_no_place_for_the_ledger_compiles_are_still_bounded_and_it_is_said_once() {
    four_hogs
    need_namespaces
    # Somebody else has taken each name. /tmp also holds this case, so only bridle's folder in it is hidden.
    mkdir -p "/tmp/bridle-$(id -u)" "$TMPDIR/bridle-$(id -u)-$(uname -n)"
    chmod 777 "$TMPDIR"/bridle-*
    with_full "/dev/shm /var/tmp /tmp/bridle-$(id -u) home" "$TESTS/tools/under-cap" 350 make -j4 2>err
    says '"exit": 0.*"kills": 0'
    test "$(grep -c '^bridle: no folder can hold the ledger' err)" = 1
}

test_calls_that_wait_count() {
    echo '200 300' >f.cpp
    printf 'all: $(shell seq -f %%g.o 150)\n%%.o: f.cpp\n\tbridle hog -c $< -o $@\n' >Makefile
    export BRIDLE_STAGE_CACHE=off BRIDLE_MEMORY_LIMIT=460M
    make -s 0.o
    "$TESTS/tools/under-cap" 460 bash -c 'set -m; make -k -j150 & until [ -e 6.o ] || ! kill -0 $!; do sleep 0.1; done
        kill -INT -$!; wait' >log 2>err
    says '"kills": 0'
}

test_waiting_compiles_hold_little_text() {
    need nvcc
    echo '720 1000000' >large.cpp
    for number in {1..10}; do printf '#include <vector>\n__global__ void k%s() {}\n' "$number" >"f$number.cu"; done
    export BRIDLE_MEMORY_LIMIT=900M BRIDLE_SNAPSHOTS=false
    cores=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
    test "$(nproc)" -gt 1 || skip "there is one core"
    taskset -c "$cores" bridle hog -c large.cpp -o large.o &
    eventually sh -c 'bridle status | grep -E "running +host +7[0-9][0-9] MiB"'
    for source in f*.cu; do taskset -c "$cores" bridle nvcc -c "$source" & done
    eventually sh -c 'bridle status | grep "1 running, 10 waiting" && bridle status | grep "preprocessed already"'
    test "$(find "$TMPDIR" -name '*.cpp4.ii' | wc -l)" -le 5
}

test_plain_compiles_and_links_wait_under_run_and_are_unchanged() {
    need clang++-19
    for name in a b c d; do wide_strings $name 6 >$name.cpp; done
    printf 'all: a.o b.o c.o d.o\n%%.o: %%.cpp\n\tclang++-19 -w -c $< -o $@\n' >Makefile
    printf '[[quirk]]\nid = "q"\nwhy = "test"\nadd = ["-no-such-flag"]\n' >bridle.toml
    BRIDLE_MEMORY_LIMIT=450M under_cap 450 bridle run -- make -j4
    says '^bridle: 4 compiles'
    clang++-19 -w -c a.cpp -o bare.o; cmp a.o bare.o
    bridle run -- g++ -shared a.o -o a.so 2>err
    bridle report >log; says 'a\.so' log
    # A crash stays the compiler's own.
    echo '#pragma clang __debug crash' >crash.cpp
    fails bridle run -q -- clang++-19 -fno-crash-diagnostics -c crash.cpp; lacks '^bridle:'
}

test_run_takes_no_program_for_a_compiler_by_its_name() {
    write smoke.c <<'END'
#include <stdio.h>
#include <stdlib.h>
int main(void) { FILE* runs = fopen("runs", "a"); fputs("run\n", runs); fclose(runs); abort(); }
END
    gcc smoke.c -o smoke
    for name in nvcc nvcc-smoke nvcc.test hipcc clang-1-test test-cc g++; do
        cp smoke $name; rm -f runs
        exits_with 134 bridle run -- ./$name -c a.cu 2>err
        test "$(wc -l <runs)" = 1; says 'no compile went through bridle'
    done
}

test_a_trial_stays_near_the_failed_compiles_memory() {
    need clang++-19; toolkit 11.8
    # clang crashes on this within 300 MiB, and takes over 20 GiB at -O1.
    write k.cu <<'END'
struct Picture { int pixel[320 * 240]; };
__device__ Picture blank() { return {}; }
__global__ void clear(Picture* p) { *p = blank(); }
END
    fails "$TESTS/tools/under-cap" 2500 bridle clang++-19 --cuda-path="$CUDA_ROOT" --offload-arch=sm_80 -O0 -c k.cu
    says '"kills": 0'; says '^bridle: .*blank'
}

# A limit on the size of files stands for a quota, which no kernel here has.
test_an_output_that_was_cut_short_fails_and_is_not_cached() {
    need nvcc
    write quota.c <<'END'
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
__attribute__((constructor)) static void limit(void) {
  if (strcmp(program_invocation_short_name, "fatbinary") != 0 || syscall(SYS_faccessat, -100, "over", F_OK) != 0) return;
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096});
}
END
    gcc -shared -fPIC quota.c -o quota.so
    kernel k.cu; touch over
    LD_PRELOAD=$PWD/quota.so fails bridle nvcc -c k.cu
    says 'fatbinary: error: cannot write all of its output'
    rm over
    LD_PRELOAD=$PWD/quota.so bridle nvcc -c k.cu
    nvcc -c k.cu -o bare.o; same_object k.o bare.o
}

test_snapshots_serve_a_build_and_end_with_it() {
    sources_that_share a b c
    export BRIDLE_LOG=$PWD/log BRIDLE_STAGE_CACHE=off
    bridle run -- make
    says 'snapshot: .* continues' log
    # `bridle run` waits for them.
    bridle status >out; lacks parked out
    test -z "$(ls "$BRIDLE_STATE_DIR"/node-*/snapshots)"
    rm ./*.s log; make
    says 'snapshot: .* continues' log
    eventually sh -c '! bridle status | grep parked'
    # Calls by hand are no build.
    rm log; for name in a b c; do bridle "${device_pass[@]}" $name.hip; done
    lacks 'is parked' log; says 'no part of a build' log
}

test_builds_that_overlap_share_a_snapshot_until_the_last_has_ended() {
    sources_that_share a b c d
    export BRIDLE_LOG=$PWD/log BRIDLE_STAGE_CACHE=off
    mkfifo first second
    bridle run -- sh -c 'make a.s b.s; cat first' & one=$!
    eventually test -e b.s
    bridle run -- sh -c 'make c.s; cat second; make d.s' & other=$!
    eventually test -e c.s
    : >first; wait $one
    : >second; wait $other
    test "$(grep -c 'snapshot: .* continues' log)" = 2
    bridle status >out; lacks parked out
}

test_a_later_build_removes_what_a_killed_one_left() {
    need_namespaces
    sources_that_share a b
    echo '10 100000' >slow.cpp
    printf 'slow.o: all\n\tbridle hog -c slow.cpp -o $@\n' >>Makefile
    # All processes of a PID namespace end at once with its first.
    unshare -pf --mount-proc sh -c 'bridle run -- make slow.o & until ls -A | grep -q -e slow.o -e "^.bridle-"  && [ -e b.s ] &&
        pgrep -x hog; do sleep 0.05; done' >log
    test -n "$(ls "$TMPDIR")"; test -n "$(ls "$BRIDLE_STATE_DIR"/node-*/snapshots)"
    echo '10 0' >quick.cpp; bridle hog -c quick.cpp -o quick.o
    no_leftovers
    test -z "$(find "$BRIDLE_STATE_DIR"/node-* -name 'bridle-*'; find . -name '.bridle-*')"
}

test_snapshots_go_when_the_node_is_short_of_memory() {
    need_namespaces
    sources_that_share a b
    cat /proc/meminfo >meminfo
    BRIDLE_SNAPSHOT_SECONDS=100 unshare -m sh -ec 'mount --bind meminfo /proc/meminfo; make'
    eventually sh -c 'bridle status | grep parked'
    # In place, so that no reader finds the file empty.
    sed -E 's/^(MemAvailable|MemFree):.*/\1: 20480 kB/' meminfo >short; cat short 1<>meminfo
    eventually sh -c '! bridle status | grep parked'
}

test_a_snapshot_that_serves_counts_against_the_cap() {
    test "$(nproc)" -gt 1 || skip "there is one core"
    wide_strings shared 6 >common.h
    sources_that_share a b c d
    for name in c d; do wide_strings own 14 >>$name.hip; done
    # A parked compiler has lost its parent. A subreaper keeps it below the monitor, as a job or a login does.
    adopt='import ctypes, subprocess, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); sys.exit(subprocess.call(sys.argv[1:]))'
    BRIDLE_MEMORY_LIMIT=1500M under_cap 1500 python3 -c "$adopt" bridle run -- sh -c 'make a.s b.s && make -j2'
}

test_a_stopped_snapshot_is_given_up() {
    sources_that_share a b c
    export BRIDLE_SNAPSHOT_SECONDS=100 BRIDLE_LOG=$PWD/log
    make a.s b.s
    eventually sh -c 'bridle status | grep parked'
    pkill -STOP -P "$(bridle status | awk '$2 == "parked" { print $1 }')"
    make c.s
    says 'its snapshot does not answer' log
    eventually sh -c '! bridle status | grep parked'
}

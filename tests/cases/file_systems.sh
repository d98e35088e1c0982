# shellcheck shell=bash
# A file counts as unchanged only on evidence that its file system gives. Each mount stays in a namespace of its own.

need_mounts() { unshare -m true 2>/dev/null || skip "mounting needs root"; }
in_namespace() { need_mounts; unshare -m bash -euc "$(declare -f eventually); $(cat)"; }

# bindfs stands for a file server's client: it answers stat() from memory, and gives the new text on open().
test_a_header_that_was_saved_on_another_node() {
    need bindfs
    write server/v.h <<<'#define V 1'; mkdir client
    printf '#include "v.h"\nint v = V;\n' >server/a.cpp
    in_namespace <<'END'
bindfs -f -o attr_timeout=60 server client &
trap 'umount client; wait' EXIT
eventually test -e client/v.h
for _ in 1 2; do bridle g++ -c client/a.cpp -o got.o; done
echo '#define V 2' >server/v.h
bridle g++ -c client/a.cpp -o got.o; g++ -c client/a.cpp -o a.o
END
    cmp got.o a.o
    test "$(cache_count host hits)" = 1
}

test_two_releases_of_an_image_with_fixed_times() {
    need mksquashfs squashfuse
    mkdir tree image
    printf '#include <version.h>\nint version = VERSION;\n' >a.cpp
    for release in 1 2; do
        echo "#define VERSION $release" >tree/version.h
        SOURCE_DATE_EPOCH=1 mksquashfs tree $release.image -quiet -no-progress
    done
    in_namespace <<'END'
for release in 1 2; do
    squashfuse -f $release.image image &
    eventually test -e image/version.h
    bridle g++ -Iimage -c a.cpp -o got.o; g++ -Iimage -c a.cpp -o a.o
    umount image; wait
done
END
    cmp got.o a.o
}

# The compiler's own clock is put back, which is how a file server that is ahead looks to it.
test_files_from_the_future_are_read_and_still_hit() {
    write behind.c <<'END'
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec* now) {
  const int result = syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec -= 300;
  return result;
}
END
    gcc -shared -fPIC behind.c -o behind.so
    echo 'int f();' >a.h; echo '#include "a.h"' >a.cpp
    for _ in 1 2; do LD_PRELOAD=$PWD/behind.so bridle g++ -c a.cpp; done
    test "$(cache_count host hits)" = 1
}

test_a_projects_settings_count_under_the_umask_002() {
    umask 002
    printf '[[quirk]]\nid = "q"\nadd = ["-DRULED"]\n' >bridle.toml
    printf '#ifndef RULED\n#error\n#endif\n' >a.cpp
    passes bridle g++ -c a.cpp; test ! -s err
    chmod o+w bridle.toml
    fails bridle g++ -c a.cpp; says 'ignoring .*anyone can write it'
}

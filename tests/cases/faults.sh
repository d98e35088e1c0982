# shellcheck shell=bash
# A seeded sample of tests/faults/sweep.py, which refuses the system calls of bridle's processes one by one.

sweep() {
    need nvcc clang++-15 unshare
    if [ "$(id -u)" != 0 ] || ! unshare -pf --mount-proc true; then skip "a PID namespace needs root"; fi
    if exits_with 77 refuse; then skip "the tracer knows only x86-64"; fi
    "$TESTS/faults/sweep.py" "$BUILD" --sample 60 --seed 1 --jobs 2 "$@" >log
    says ' [1-9][0-9]* refusals .* 0 harmful' log
}

test_a_miss() { sweep miss; }
test_a_first_call() { sweep first-call; }
test_a_hit() { sweep hit; }
test_a_header_that_now_shadows_another() { sweep shadowed-header; }
test_a_link() { sweep link; }
test_a_recovery() { sweep recovery; }
test_a_snapshot() { sweep snapshot --only 'keeper|parked|forked|run'; }
test_a_remote_worker() { sweep remote; }
test_what_starts_and_ends_processes() { sweep miss snapshot --only '(kill|wait4|waitid|clone|setpgid) #' --sample 20; }

# shellcheck shell=bash

# finds PROBLEM CURE [BUILD_DIR]: the doctor names that problem with that cure, and ends with status 1.
finds() {
    local status=0
    bridle doctor "${@:3}" >log || status=$?
    test "$status" = 1
    grep -A 1 -E "^PROBLEM: .*$1" log | grep -E "^  cure: .*$2"
}

# shellcheck shell=bash

# run_with_skip on|off SOURCE
run_with_skip() {
    BRIDLE_SKIP_NVCC=$1 "$CXX" -std=c++17 -O2 -arch=sm_80 --extended-lambda -c "$2" -o "$1.o" 2>err
    "$CXX" "$1.o" -o "$1"
    "./$1" >"$1.txt"
    test -s "$1.txt"
}

# The name of each program in tests/differential says which way it must go. One that skips nvcc must print what it
# prints through nvcc.
differential() {
    local source way
    for source in "$TESTS"/differential/*.cpp; do
        run_with_skip on "$source"
        if grep -aq _fatbin on.o; then way=needs; else way=skips; fi
        [[ $source == */$way-* ]] || { echo "$source $way nvcc" && return 1; }
        if [ $way = skips ]; then
            run_with_skip off "$source"
            diff on.txt off.txt
        fi
    done
}

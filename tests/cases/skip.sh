# shellcheck shell=bash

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

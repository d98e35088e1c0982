# shellcheck shell=bash

# A library with a kernel, and a program that prints a number from the library's header.
small_library() {
    echo '#define ANSWER 1' >k.h
    printf '#include "k.h"\n#ifdef __HIP__\n#include <hip/hip_runtime.h>\n#endif\n' >k.cpp
    printf '__global__ void k() {}\nint answer() { return ANSWER; }\n' >>k.cpp
    printf '#include <cstdio>\nint answer();\nint main() { std::printf("%%d", answer()); }\n' >m.cpp
}

meson_builds() {
    need meson
    small_library
    printf "project('p', 'cpp')\nexecutable('m', 'm.cpp', link_with: library('k', 'k.cpp', cpp_args: '%s'))\n" "$1" >meson.build
    meson setup build >log
    ninja -C build >log
    test "$(build/m)" = 1
    grep -aq _fatbin build/libk.so
    echo '#define ANSWER 2' >k.h
    ninja -C build >log
    test "$(build/m)" = 2
}

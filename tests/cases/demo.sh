# shellcheck shell=bash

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

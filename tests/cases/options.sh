# shellcheck shell=bash
# A seeded sample of tests/differential/options.py, which compares bridle with the compiler for each option and each output mode.

sample() {
    python3 "$TESTS/differential/options.py" --sample "$1" --seed "${SEED:-1}" --jobs 1 "${@:2}" >log
    says '^0 differences; [1-9][0-9]* commands;' log
}

test_the_systems_nvcc() { need nvcc g++-11; sample 8 nvcc; }
test_cuda_11_8() { need g++-11; toolkit 11.8; unset NVCC_PREPEND_FLAGS; sample 5 'nvcc -ccbin g++-11'; }
test_cuda_13_2() { need g++-11; toolkit 13.2; sample 5 nvcc; }
test_clang() { need clang++-15 clang++-19; sample 25 'clang++-15 -nogpuinc -nogpulib' 'clang++-19 -nogpuinc -nogpulib'; }
test_gcc() { sample 30 g++; }

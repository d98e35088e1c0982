# Copy this to .clangd in a project that is built with bridle-nvcc or nvcc_wrapper, and correct the toolkit's path.
# Its compile_commands.json shows a g++ command, from which clangd cannot tell that the files are CUDA.
If:
  PathMatch: .*\.(cpp|cxx|cc|cu|h|hpp|cuh)
CompileFlags:
  Add: [-xcuda, --cuda-host-only, --cuda-path=/usr/local/cuda, -nocudalib, -Wno-unknown-cuda-version]
  Remove: [-arch*, -gencode*, --generate-code*, arch=*, --expt-*, -expt-*, --extended-lambda, -extended-lambda,
    -Xcudafe*, --diag_*, --display_error_number, -Xptxas*, -Xcompiler*, -rdc*, --relocatable-device-code*, -lineinfo,
    --generate-line-info, -maxrregcount*, --use_fast_math, -Wext-lambda-captures-this, --bridle-*]

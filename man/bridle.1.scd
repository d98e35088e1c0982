bridle(1)

# NAME

bridle - a compiler wrapper that sees GPU builds through

# SYNOPSIS

*bridle-nvcc* _ARGS_...++
*bridle-hipcc* _ARGS_...++
*bridle* _COMPILER_ _ARGS_...++
*bridle* _COMMAND_ [_OPTIONS_]

# DESCRIPTION

bridle stands where the compiler stands. It rewrites each command by configured
quirks, starts it when memory allows, and, if the compiler crashes, builds the
file with the least change that works and says what it changed. An ordinary
error runs once and reaches you unchanged. Standard output belongs to the
compiler.

The name by which bridle is called picks its role.

*bridle-nvcc*, *nvcc_wrapper*
	Takes a g++ command with nvcc's flags mixed in. Runs nvcc, or the host
	compiler for a link or a file with no device code.

*bridle-hipcc*, *hipcc*
	Takes a hipcc command. Runs ROCm's clang; nvcc with HIP_PLATFORM=nvidia; or
	the vendor's hipcc for a ROCm release outside 5 to 7.

*nvcc*, *clang++*, *amdclang++*, *CC* or any other name
	Takes that compiler's own command. Runs the next program of that name on
	PATH that is not bridle.

*bridle* _COMPILER_
	The same, as CMAKE_<LANG>\_COMPILER_LAUNCHER.

# COMMANDS

Each takes *--help*. *bridle --version* prints bridle's own version.

*explain* _COMPILER_ _ARGS_...
	Shows each argument, where it went, which rule changed it and why, whether
	the file needs nvcc, and the final command, ready to paste. It writes no
	output file.

*bisect* _COMPILER_ _ARGS_...
	Finds what triggers a crash and what cures it, and prints each trial. It
	writes no output file, and ends with status 0 where the command builds or
	has a cure.

*adopt* [*--dry-run*] [_FOLDER_]
	Writes the cures remembered for the project around _FOLDER_ into its
	bridle.toml, as quirks scoped to file and compiler version. That saves the
	failing attempt. *--dry-run* only prints them.

*status* [*--watch*]
	Shows the memory budget, and your running and waiting compiles on this
	node, with stage, memory used and memory predicted. *--watch* shows them
	again every second.

*report* [*--json*] [*--trace* _FILE_] [*--html* _FILE_] [_BUILD_DIR_]
	Sums up the last build, or the last in _BUILD_DIR_: slowest and largest
	files, time lost waiting, quirks applied, each recovery and its cost.
	*--json* prints every job, *--trace* writes a trace for Perfetto, and
	*--html* writes one self-contained page with a timeline and memory against
	the budget.

*doctor* [*--settings*] [_BUILD_DIR_]
	Finds toolkits, host compilers, GPUs, memory limits and settings, compiles a
	probe, examines the CMake cache in _BUILD_DIR_, and names each problem with
	its cure. It ends with status 1 where it finds one. *--settings* prints only
	the settings in force, with the source of each.

*link* [*--gpu* cuda|hip] [*--also* _NAMES_] _DIR_
	Makes a folder of links for PATH, with modulefiles for Lmod and Environment
	Modules. *--gpu* picks the wrapper that MPI is to call. *--also* names more
	compilers to stand in front of, parted by commas.

# OPTIONS

Among a compiler's arguments, bridle takes these for itself.

*--bridle-*_KEY_=_VALUE_
	Any setting of *bridle.toml*(5), with dashes for underscores.

*--bridle-config*=_FILE_
	One more settings file.

*--bridle-pass*=_WORD_
	Hands _WORD_ to the compiler unread and unchanged.

*bridle-nvcc* also has nvcc_wrapper's own flags: *--show*, *--host-only*,
*--host-version*, *--remove-duplicate-link-files* and *--replace-pragma-ident*.

# ENVIRONMENT

*BRIDLE\_*_KEY_
	Any setting of *bridle.toml*(5), in capitals, such as BRIDLE_MEMORY_LIMIT.

*BRIDLE_CONFIG*
	One more settings file, read after the others.

*BRIDLE_TOOLCHAIN_FILE*
	A CMake toolchain file of your own, which bridle's then loads.

*CUDA_ROOT*, *CUDA_HOME*, *PATH*
	Where nvcc is looked for, in this order, unless BRIDLE_NVCC names it.

*NVCC_WRAPPER_DEFAULT_COMPILER*
	The host compiler, unless the command has -ccbin. Otherwise g++.

*NVCC_PREPEND_FLAGS*, *NVCC_APPEND_FLAGS*, *HIPCC_COMPILE_FLAGS_APPEND*, *HIPCC_LINK_FLAGS_APPEND*
	Read as part of the command, so that quirks and recovery reach them.

*HIP_PLATFORM*, *ROCM_PATH*, *HIP_PATH*, *HIP_CLANG_PATH*
	As for hipcc.

# FILES

With the setting *state_dir*, all of these are below that folder. Each can be
deleted between builds. One that is unwritable, full or corrupt never fails a
compile.

_/dev/shm/bridle-UID_
	The ledger of running and waiting compiles on this node.

_$XDG_CACHE_HOME/bridle_
	What compilers answered when probed.

_$XDG_STATE_HOME/bridle_
	Memory history, remembered cures, logs of failed attempts, reproducer
	archives, and the journal that *report* reads.

# EXIT STATUS

The compiler's own. 1 for a compile that was ended as hung. 2 for bad input to
bridle, which gets one message and writes no output file.

# LIMITS

Response files may hold 32 MiB and a million words, in 10,000 files nested 64
deep. A settings file may hold 1 MiB.

# SEE ALSO

*bridle.toml*(5), and the pages in share/doc/bridle.

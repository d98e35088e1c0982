# The libraries that enter other programs. They are plain C, and use nothing that glibc 2.17 lacks.
function(add_preloaded_library name)
  add_library(${name} MODULE next_function.c ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_compile_options(${name} PRIVATE -Wall -Wextra -U_FORTIFY_SOURCE -fno-delete-null-pointer-checks
    -fno-strict-aliasing -fno-sanitize=all $<$<BOOL:${BRIDLE_WERROR}>:-Werror>)
  # A call from one wrapper to another must not go back to an earlier library, such as fakeroot's.
  target_link_options(${name} PRIVATE -fno-sanitize=all LINKER:-Bsymbolic-functions)
  set_target_properties(${name} PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden UNITY_BUILD OFF
    INTERPROCEDURAL_OPTIMIZATION OFF LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/bridle)
  install(TARGETS ${name} DESTINATION lib/bridle)
  add_dependencies(bridle ${name})
endfunction()

set(table ${PROJECT_SOURCE_DIR}/config/entry.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(STRINGS ${table} constants REGEX "^[a-z_]+ = \"")
list(TRANSFORM constants REPLACE "^([a-z_]+) = (.*)" "static const char \\1[] = \\2")
list(JOIN constants ";\n" constants)
file(CONFIGURE OUTPUT entry_patterns.h CONTENT "@constants@;\n" @ONLY)

add_preloaded_library(bridle-run redirect.c compiler_marks.c)
add_preloaded_library(bridle-observe record.c file_calls.c write_calls.c process_calls.c park.c placeholders.c)

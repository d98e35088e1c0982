# The files of config/ become string literals, without their comment lines, which would only cost start-up time.
file(GLOB_RECURSE config_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/config ${PROJECT_SOURCE_DIR}/config/*.toml)
set(lookups "")
foreach(name IN LISTS config_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/${name})
  file(READ ${PROJECT_SOURCE_DIR}/config/${name} text)
  string(REGEX REPLACE "(^|\n)#[^\n]*" "\\1" text "${text}")
  string(APPEND lookups "  if (name == \"${name}\") return R\"toml(${text})toml\";\n")
endforeach()
configure_file(system/builtin_files.cpp.in builtin_files.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(bridle_core OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/builtin_files.cpp)
target_include_directories(bridle_core PUBLIC .)
target_include_directories(bridle_core SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} PRIVATE ${TOML_INCLUDE_DIR})
target_compile_definitions(bridle_core PRIVATE BOOST_PROCESS_USE_STD_FS)
set_source_files_properties(commands/dispatch.cpp PROPERTIES COMPILE_DEFINITIONS BRIDLE_VERSION="${PROJECT_VERSION}")
# Debian's LLVM does not notice an unchecked error at run time, so the compiler must.
target_compile_options(bridle_core PUBLIC -Wall -Wextra -Wno-missing-field-initializers -Werror=unused-result
  -ffunction-sections -fdata-sections $<$<BOOL:${BRIDLE_WERROR}>:-Werror>)
target_precompile_headers(bridle_core PRIVATE system/basics.h <llvm/ADT/StringMap.h> <chrono> <deque> <map>)
target_link_libraries(bridle_core PUBLIC LLVMSupport PRIVATE Boost::headers util)
target_link_options(bridle_core PUBLIC LINKER:--gc-sections LINKER:--wrap=getpwnam_r,--wrap=getpwuid_r)

add_executable(bridle main.cpp)
target_link_libraries(bridle PRIVATE bridle_core)
target_link_options(bridle PRIVATE $<$<BOOL:${BRIDLE_STATIC}>:-static>)
set_target_properties(bridle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

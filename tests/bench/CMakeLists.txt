add_executable(simulate simulate.cpp)
target_link_libraries(simulate PRIVATE bridle_core)

add_executable(instant instant.cpp)
target_compile_options(instant PRIVATE -Wall -Wextra $<$<BOOL:${BRIDLE_WERROR}>:-Werror>)
target_link_options(instant PRIVATE $<$<BOOL:${BRIDLE_STATIC}>:-static>)

set_target_properties(simulate instant PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

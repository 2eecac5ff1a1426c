# The runtime's unit tests link its real code, less the hooks, which would take over the test's own
# C library. From a static library each test gets only the files that it needs.
get_target_property(sources cairn_runtime SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/ REGEX "^src/")
list(FILTER sources INCLUDE REGEX
     "/src/runtime/(arch|os|base|profile|unwind|core|sources/heap)/")
list(FILTER sources EXCLUDE REGEX "/strings\\.c$")
add_library(runtime_parts STATIC ${sources})
# Or clang-tidy would read each of these files twice.
set_target_properties(runtime_parts PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(runtime_parts PUBLIC $<TARGET_PROPERTY:cairn_runtime,INCLUDE_DIRECTORIES>)
target_compile_definitions(runtime_parts PUBLIC CAIRN_VERIFY_STACK_CACHE=0)
target_compile_options(runtime_parts PRIVATE $<TARGET_PROPERTY:cairn_runtime,COMPILE_OPTIONS>)
target_link_libraries(runtime_parts PUBLIC cairn_instrumentation pthread ${CMAKE_DL_LIBS})

add_library(runtime_harness OBJECT harness.c eh_frame.c
            ${PROJECT_SOURCE_DIR}/${stack_cache_verifier})
# The walker's tests need the frames of optimised code, whatever the build type.
target_compile_options(runtime_harness PUBLIC -O2)
target_link_libraries(runtime_harness PUBLIC runtime_parts PkgConfig::CMOCKA)

file(GLOB runtime_tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${runtime_tests})
    add_unit_test(${source} runtime_harness)
endforeach()

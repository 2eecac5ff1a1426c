# The cairn command: everything that runs outside the profiled program.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(TOOL_LIBS REQUIRED IMPORTED_TARGET libdw libelf libzstd libdeflate
                  libprotobuf-c ncursesw)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)

set(tool_sources)
foreach(folder base store symbols launch model report features export cli)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS src/${folder}/*.c)
    list(APPEND tool_sources ${found})
endforeach()
list(FILTER tool_sources EXCLUDE REGEX "/os/windows/")
list(FILTER tool_sources EXCLUDE REGEX "/(cli/(mpi_)?main|attach/arch/[^/]*)\\.c$")
list(APPEND tool_sources src/launch/attach/arch/${CMAKE_SYSTEM_PROCESSOR}.c)

find_program(PROTOC_C protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/pprof.pb-c.c ${generated}/pprof.pb-c.h
                   COMMAND ${PROTOC_C} --c_out=${generated} pprof.proto
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src/export DEPENDS src/export/pprof.proto)

add_library(cairn_tool STATIC ${tool_sources} ${generated}/pprof.pb-c.c)
target_include_directories(cairn_tool SYSTEM PRIVATE ${generated})
target_include_directories(cairn_tool SYSTEM PUBLIC ${IBERTY_INCLUDE_DIR})
# Figures come from files that may be damaged; adding up absurd ones must wrap, not be undefined.
target_compile_options(cairn_tool PRIVATE -fwrapv)
target_compile_definitions(cairn_tool PUBLIC CAIRN_VERSION="${PROJECT_VERSION}"
                                             CAIRN_RUNTIME_DIR="${CAIRN_RUNTIME_DIR}")
target_link_libraries(cairn_tool PUBLIC PkgConfig::TOOL_LIBS ${IBERTY_LIBRARY} Threads::Threads m)

add_executable(cairn src/cli/main.c)
target_link_libraries(cairn PRIVATE cairn_tool)

# cairn.exe. It has the same source as on Linux, but for launching programs and reading binaries;
# src/base/os/windows supplies what that source expects of POSIX and libiberty.
set(CAIRN_WINDOWS_LIBRARIES ${PROJECT_SOURCE_DIR}/build/windows-libraries/Library CACHE PATH
    "A folder with zstd and libdeflate for Windows, in include/, bin/ and lib/")
set(library_dlls ${CAIRN_WINDOWS_LIBRARIES}/bin/zstd.dll ${CAIRN_WINDOWS_LIBRARIES}/bin/deflate.dll)
foreach(library ${library_dlls})
    if(NOT EXISTS ${library})
        message(FATAL_ERROR "${library} is missing; run scripts/install-windows-libraries")
    endif()
endforeach()

set(tool_sources)
foreach(folder base store model report features export cli symbols/os launch/os)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS src/${folder}/*.c)
    list(APPEND tool_sources ${found})
endforeach()
list(FILTER tool_sources EXCLUDE REGEX "/src/([a-z]+/os/linux|features/top)/|/src/export/pprof\\.c$")
list(FILTER tool_sources EXCLUDE REGEX "/src/cli/(attach|events|live|snapshot|top|[a-z]*_?main)\\.c$")
foreach(file symbols/batch symbols/demangle symbols/dwarf/die symbols/dwarf/lines symbols/linkage
        symbols/names symbols/names_file symbols/dwarf/outline symbols/source_version symbols/symbol
        symbols/icf symbols/dwarf/unit symbols/dwarf/unit_icf launch/events/events
        symbols/dwarf/element_size launch/closing_report launch/run_directory launch/events/periods)
    list(APPEND tool_sources src/${file}.c)
endforeach()

set(windows_layer ${PROJECT_SOURCE_DIR}/src/base/os/windows)
add_library(cairn_tool OBJECT ${tool_sources} src/cli/main.c)
target_include_directories(cairn_tool PRIVATE ${windows_layer}/include
                                              src/symbols/os/windows/include)
target_include_directories(cairn_tool SYSTEM PRIVATE ${CAIRN_WINDOWS_LIBRARIES}/include)
# gcc would check formats against msvcrt's printf, which is not the one that we use.
target_compile_options(cairn_tool PRIVATE -fwrapv -Wformat=0 -include ${windows_layer}/libc.h)
target_compile_definitions(cairn_tool PRIVATE _FILE_OFFSET_BITS=64
    CAIRN_VERSION="${PROJECT_VERSION}" CAIRN_RUNTIME_DIR="${CAIRN_RUNTIME_DIR}")
include(cmake/page.cmake)

enable_language(RC)
add_executable(cairn ${windows_layer}/cairn.rc)
set_source_files_properties(${windows_layer}/cairn.rc PROPERTIES
                            OBJECT_DEPENDS ${windows_layer}/cairn.manifest)
# libstdc++ is there for its demangler. The stack is as large as on Linux, for deep call trees.
target_link_libraries(cairn PRIVATE cairn_tool ${library_dlls} dbghelp -l:libstdc++.a
                                    -l:libwinpthread.a)
target_link_options(cairn PRIVATE -static-libgcc LINKER:--stack,8388608)
file(COPY ${library_dlls} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

install(TARGETS cairn RUNTIME DESTINATION bin)
install(FILES ${library_dlls} DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${CAIRN_RUNTIME_DIR} DESTINATION lib
        FILES_MATCHING PATTERN *.dll)
install(DIRECTORY include/cairn DESTINATION include)

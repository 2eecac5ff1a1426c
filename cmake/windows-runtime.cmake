# cairn.dll, which lives inside the profiled program. It links no C runtime, so that it can start
# before the program's own: ntdll.dll has the few string functions that it needs.
set(runtime src/runtime)
set(runtime_arch ${runtime}/arch/${CMAKE_SYSTEM_PROCESSOR})

# The layers that every system has, and the sources that run here.
set(patterns ${runtime}/sources/defaults.c ${runtime}/sources/none/none.c
             ${runtime}/sources/itt/emitter.c ${runtime}/os/windows/*.S)
foreach(folder os base profile unwind core hooks sources/os sources/heap sources/leaks)
    list(APPEND patterns ${runtime}/${folder}/*.c)
endforeach()
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
# Windows has no snapshots from inside a process, and no .eh_frame.
list(FILTER runtime_sources EXCLUDE REGEX "/(linux|musl)/|/core/snapshot\\.c$|/cfi_(find|run)\\.c$")
list(REMOVE_ITEM runtime_sources ${runtime}/unwind/stack_cache_verify.c)
file(GLOB arch_sources CONFIGURE_DEPENDS ${runtime_arch}/*.c)

add_library(cairn_runtime SHARED ${runtime_sources} ${arch_sources})
set_target_properties(cairn_runtime PROPERTIES OUTPUT_NAME cairn PREFIX ""
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CAIRN_RUNTIME_DIR})
target_include_directories(cairn_runtime PRIVATE
    ${runtime}/os/windows/${CMAKE_SYSTEM_PROCESSOR} ${runtime_arch})
target_compile_definitions(cairn_runtime PRIVATE _CRTIMP= CAIRN_VERIFY_STACK_CACHE=0)
# The small model reaches another file's variable without a table. Visibility means nothing here.
target_compile_options(cairn_runtime PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-O2 -mcmodel=small -fno-stack-protector -U_FORTIFY_SOURCE
    -Wno-attributes>)
target_link_options(cairn_runtime PRIVATE -nostdlib LINKER:--entry=runtime_entry LINKER:--build-id)
target_link_libraries(cairn_runtime PRIVATE kernel32 ntdll ntdllcrt gcc)

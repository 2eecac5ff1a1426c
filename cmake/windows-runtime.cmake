# cairn.dll, which lives inside the profiled program. It links no C runtime, so that it can start
# before the program's own: ntdll.dll has the few string functions that it needs.
set(runtime src/runtime)
set(runtime_arch ${runtime}/arch/${CMAKE_SYSTEM_PROCESSOR})

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS
     ${runtime}/core/*.c ${runtime}/unwind/*.c ${runtime}/os/windows/*.c ${runtime}/os/windows/*.S
     ${runtime}/profile/*.c ${runtime}/hooks/windows/*.c
     ${runtime}/sources/heap/*.c ${runtime}/sources/leaks/*.c)
# These are about ELF, glibc or calls from the program. os/windows has what takes their place.
list(FILTER runtime_sources EXCLUDE REGEX
     "/runtime/(core/snapshot|unwind/cfi_(find|run)|sources/heap/(hooks|allocators|bypass|mimalloc_heaps))\\.c$")
list(FILTER runtime_sources EXCLUDE REGEX "/sources/leaks/(roots|break|caller|main_heap|stacks|given_stacks|library_heap|shared_pages)\\.c$")

add_library(cairn_runtime SHARED ${runtime_sources}
            ${runtime}/sources/none.c ${runtime}/sources/itt/emitter.c
            ${runtime_arch}/calls.c ${runtime_arch}/call_targets.c ${runtime_arch}/epilogues.c)
set_target_properties(cairn_runtime PROPERTIES OUTPUT_NAME cairn PREFIX ""
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CAIRN_RUNTIME_DIR})
target_include_directories(cairn_runtime PRIVATE
    ${runtime}/os/windows/${CMAKE_SYSTEM_PROCESSOR} ${runtime_arch})
target_compile_definitions(cairn_runtime PRIVATE _CRTIMP=)
# The small model reaches another file's variable without a table. Visibility means nothing here.
target_compile_options(cairn_runtime PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-O2 -mcmodel=small -fno-stack-protector -U_FORTIFY_SOURCE
    -Wno-attributes>)
target_link_options(cairn_runtime PRIVATE -nostdlib LINKER:--entry=runtime_entry LINKER:--build-id)
target_link_libraries(cairn_runtime PRIVATE kernel32 ntdll ntdllcrt gcc)

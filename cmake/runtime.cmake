# libcairn.so, which lives inside the profiled program and links libc alone.
set(runtime_arch src/runtime/arch/${CMAKE_SYSTEM_PROCESSOR})
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/${runtime_arch})
    message(FATAL_ERROR "cairn has no runtime for ${CMAKE_SYSTEM_PROCESSOR}; see docs/building.md")
endif()

include(CheckSymbolExists)
check_symbol_exists(__GLIBC__ features.h CAIRN_HAS_GLIBC)
if(CAIRN_HAS_GLIBC)
    set(libc glibc)
else()
    set(libc musl)
    if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
        message(FATAL_ERROR "On ${CMAKE_SYSTEM_PROCESSOR} cairn needs glibc; see docs/building.md")
    endif()
endif()
set(runtime_libc src/runtime/os/linux/${libc})
set(runtime_linux_arch src/runtime/os/linux/${CMAKE_SYSTEM_PROCESSOR})

# A folder that is named after a system, a C library or a processor is built only for that one.
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     src/runtime/*.c src/runtime/*.S)
set(libc_sources ${runtime_sources})
list(FILTER libc_sources INCLUDE REGEX "/${libc}/")
list(FILTER runtime_sources EXCLUDE REGEX "/(windows|glibc|musl|x86_64|aarch64)/")
file(GLOB arch_sources CONFIGURE_DEPENDS ${runtime_arch}/*.[cS] ${runtime_linux_arch}/*.[cS])

option(CAIRN_VERIFY_STACK_CACHE "Check each hit of the stack cache against a full walk" OFF)
set(stack_cache_verifier src/runtime/unwind/stack_cache_verify.c)
if(NOT CAIRN_VERIFY_STACK_CACHE)
    list(REMOVE_ITEM runtime_sources ${stack_cache_verifier})
endif()

# Destructors run in the reverse order of linking, and musl's hook on exit must be the first.
add_library(cairn_runtime SHARED ${runtime_sources} ${arch_sources} ${libc_sources})
set_target_properties(cairn_runtime PROPERTIES OUTPUT_NAME cairn C_VISIBILITY_PRESET hidden)
target_include_directories(cairn_runtime PRIVATE ${runtime_arch} ${runtime_linux_arch} ${runtime_libc})
target_compile_definitions(cairn_runtime PRIVATE
    CAIRN_VERIFY_STACK_CACHE=$<BOOL:${CAIRN_VERIFY_STACK_CACHE}>)
# The hooks define libc's own functions, so the compiler must not assume what those do. Exceptions
# and cancellation pass through them, which needs unwind tables.
target_compile_options(cairn_runtime PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-O2 -ftls-model=initial-exec -fasynchronous-unwind-tables -fno-plt
    -fno-stack-protector -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc
    -fno-builtin-free -fdata-sections -U_FORTIFY_SOURCE>)
# Lazy binding would run the loader, with its large frames, inside a hook.
target_link_options(cairn_runtime PRIVATE
    LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs LINKER:-z,noexecstack LINKER:--as-needed
    LINKER:-Bsymbolic-functions LINKER:--sort-section=alignment)
target_link_libraries(cairn_runtime PRIVATE pthread ${CMAKE_DL_LIBS})
set_source_files_properties(src/runtime/os/linux/strings.c PROPERTIES COMPILE_OPTIONS -fno-builtin)
# A program that starts Valgrind hands it the runtime too, and Valgrind 3.19 gives up at clang's DWARF 5.
target_compile_options(cairn_runtime PRIVATE $<$<C_COMPILER_ID:Clang>:-fdebug-default-version=4>)

# Skylake and its kin decode a jump anew each time if it touches a 32-byte boundary, and the hooks
# are mostly jumps. Padding them saves about 0.5% of a program's time there.
include(CheckCCompilerFlag)
set(pad_jumps -mbranches-within-32B-boundaries)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set(pad_jumps -Wa,${pad_jumps})
endif()
check_c_compiler_flag(${pad_jumps} CAIRN_CAN_PAD_JUMPS)
if(CAIRN_CAN_PAD_JUMPS)
    target_compile_options(cairn_runtime PRIVATE $<$<COMPILE_LANGUAGE:C>:${pad_jumps}>)
endif()

if(NOT CAIRN_HAS_GLIBC)
    target_compile_options(cairn_runtime PRIVATE
        $<$<COMPILE_LANGUAGE:C>:-include runtime/hooks/linux/musl/prelude.h>)
    # Debian's musl-gcc leaves out the index that exceptions and the leak scan unwind by.
    target_link_options(cairn_runtime PRIVATE LINKER:--eh-frame-hdr LINKER:--build-id
        LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/runtime/hooks/linux/musl/exports.map)
    # musl-gcc hides the system's headers, and with them the kernel's.
    find_path(KERNEL_HEADERS linux/futex.h REQUIRED)
    find_path(KERNEL_ARCH_HEADERS asm/types.h PATH_SUFFIXES ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu REQUIRED)
    set(kernel_headers ${PROJECT_BINARY_DIR}/kernel-headers)
    file(MAKE_DIRECTORY ${kernel_headers})
    foreach(folder ${KERNEL_HEADERS}/linux ${KERNEL_HEADERS}/asm-generic ${KERNEL_ARCH_HEADERS}/asm)
        get_filename_component(name ${folder} NAME)
        file(CREATE_LINK ${folder} ${kernel_headers}/${name} SYMBOLIC)
    endforeach()
    target_include_directories(cairn_runtime SYSTEM PRIVATE ${kernel_headers})
endif()

# `make musl` builds one for musl here, beside the one for glibc.
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/musl/libcairn.so
        DESTINATION ${CAIRN_RUNTIME_DIR}/musl OPTIONAL)

# Every test_*.c under tests/unit, tests/e2e/test_*.py and tests/fuzz/fuzz_*.c is one ctest test,
# labelled with its folder. The hazards together are one more, and so are each folder of cases
# and the page's tests.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# The system's Python comes first, as it is the one that sees the distribution's pytest.
find_program(CAIRN_PYTHON python3 HINTS /usr/bin REQUIRED)
set(CAIRN_FUZZ_SECONDS 0 CACHE STRING "How long each fuzzer explores; 0 for a short, fixed run")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(add_unit_test source library)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${library} PkgConfig::CMOCKA)
    add_test(NAME unit/${name} COMMAND ${name})
    # These need nothing from the machine, so none may skip.
    set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 120
                         FAIL_REGULAR_EXPRESSION "\\[ +SKIPPED +\\]")
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
    add_unit_test(${source} cairn_tool)
endforeach()
add_subdirectory(unit/runtime)

file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/test_*.py)
foreach(source ${end_to_end_tests})
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME e2e/${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
             COMMAND ${CAIRN_PYTHON} -B -m pytest -q ${source})
    set_tests_properties(e2e/${name} PROPERTIES LABELS e2e TIMEOUT 900
                         ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR}")
endforeach()

# A thread that is preempted before each tick gets few samples, which blurs its split. A paced
# one that must wait for a core no longer runs at the part of the tick that its test chose.
set_tests_properties(e2e/test_time e2e/test_paced_time PROPERTIES RUN_SERIAL ON)

add_test(NAME hazards
         COMMAND ${CAIRN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/hazards/run $<TARGET_FILE:cairn>)
set_tests_properties(hazards PROPERTIES LABELS hazards TIMEOUT 900 COST 100)

foreach(topic numbers newer-glibc check advice)
    add_test(NAME cases/${topic} COMMAND ${CAIRN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/hazards/run
             $<TARGET_FILE:cairn> ${CMAKE_CURRENT_SOURCE_DIR}/cases/${topic})
    # They are written for gcc.
    set_tests_properties(cases/${topic} PROPERTIES LABELS cases TIMEOUT 900 COST 95
                         ENVIRONMENT CC=gcc)
endforeach()

add_executable(print_figures unit/print_figures.c)
target_link_libraries(print_figures PRIVATE cairn_tool)
find_program(CAIRN_NODE node)
function(add_page_test name script browser)
    if(CAIRN_NODE AND EXISTS ${PROJECT_SOURCE_DIR}/web/node_modules)
        add_test(NAME ${name} COMMAND ${CAIRN_NODE} ${PROJECT_SOURCE_DIR}/web/tests/${script})
    else()
        add_test(NAME ${name}
                 COMMAND ${CAIRN_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/skips.py page
                         --reason "needs the tools that scripts/install-page-tools installs")
    endif()
    # Node's own ways to skip would go past skips.py.
    set_tests_properties(${name} PROPERTIES LABELS page TIMEOUT 900 COST 200
        SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION " (skipped|todo) [1-9]"
        ENVIRONMENT "TEST_BUILD_DIR=${PROJECT_BINARY_DIR};TEST_BROWSER=${browser}")
endfunction()
foreach(browser chromium firefox)
    add_page_test(page/${browser} index.js ${browser})
    add_page_test(parity/${browser} parity/index.js ${browser})
endforeach()

if(CAIRN_FUZZ)
    file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/fuzz_*.c)
    file(GLOB cfi_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/runtime/unwind/cfi*.c)
    if(CAIRN_FUZZ_SECONDS)
        set(seeds corpus/fuzz_profile)
        set(recorder $<TARGET_FILE:cairn>)
    else()
        set(seeds corpus/fixed)
    endif()
    foreach(source ${fuzzers})
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
        if(name STREQUAL fuzz_eh_frame)
            target_sources(${name} PRIVATE ${cfi_sources})
            target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/${runtime_arch})
            target_link_libraries(${name} PRIVATE cairn_instrumentation)
            # The operands of comparisons include addresses, which differ from run to run.
            set(fixed_run -runs=500000 -seed=1 -use_cmp=0)
        else()
            target_link_libraries(${name} PRIVATE cairn_tool)
            # No seed makes this one's search repeat, so it is only given inputs.
            set(fixed_run -runs=0 ${seeds})
        endif()
        if(CAIRN_FUZZ_SECONDS)
            file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
            set(run -max_total_time=${CAIRN_FUZZ_SECONDS} corpus/${name})
        else()
            set(run ${fixed_run})
        endif()
        add_test(NAME fuzz/${name} COMMAND ${name} -timeout=20 ${run})
        math(EXPR limit "${CAIRN_FUZZ_SECONDS} + 300")
        set_tests_properties(fuzz/${name} PROPERTIES LABELS fuzz TIMEOUT ${limit})
    endforeach()
    add_test(NAME fuzz/seed COMMAND ${CAIRN_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seed
                                    ${seeds} ${recorder})
    set_tests_properties(fuzz/seed PROPERTIES LABELS fuzz FIXTURES_SETUP seeds)
    set_tests_properties(fuzz/fuzz_profile PROPERTIES FIXTURES_REQUIRED seeds)
endif()

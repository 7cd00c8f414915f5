holdfast_library(fuzz_support SOURCES target.cpp PUBLIC os xml)

if(HOLDFAST_SANITIZE STREQUAL fuzz)
    # The applications' parsers alone: their kernels would take longer to compile than all the rest.
    set(parsers api/runtime/record app/denoise/image app/denoise/png_header app/denoise/checkpoint app/lucas/checkpoint
        app/pairsum/csv app/pairsum/csv_columns app/pairsum/csv_numbers app/pairsum/csv_rows app/pairsum/npy
        app/pairsum/checkpoint)
    list(TRANSFORM parsers REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/\\1.cpp")
    find_package(PNG REQUIRED)
    holdfast_library(fuzz_applications SOURCES ${parsers} PUBLIC os xml PkgConfig::Gmp PNG::PNG ZLIB::ZLIB ${CSV_LIBRARY})
    add_library(fuzz_main INTERFACE)
    target_link_options(fuzz_main INTERFACE -fsanitize=fuzzer)
else()
    add_library(fuzz_applications INTERFACE)
    target_link_libraries(fuzz_applications INTERFACE app_denoise app_lucas app_pairsum)
    holdfast_library(fuzz_main SOURCES replay.cpp PUBLIC os)
endif()

# holdfast_fuzzer(NAME library...): the program fuzz-NAME. Without libFuzzer it is a test, of its seeds and findings.
add_custom_target(fuzzers)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS targets)
function(holdfast_fuzzer name)
    holdfast_program(fuzz-${name} SOURCES ${name}.cpp PRIVATE fuzz_main fuzz_support ${ARGN})
    add_dependencies(fuzzers fuzz-${name})
    file(STRINGS targets row REGEX "^${name} ")
    string(REGEX REPLACE "^[^ ]+ +[0-9]+ +([^ ]+) .*" "\\1" seeds "${row}")
    add_test(NAME Fuzz.${name} COMMAND fuzz-${name} ${seeds} findings/${name}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/data)
    set_tests_properties(Fuzz.${name} PROPERTIES TIMEOUT 300 LABELS fuzz-${name})
endfunction()

holdfast_fuzzer(xml)
holdfast_fuzzer(replies formats)
holdfast_fuzzer(gui_rpc guirpc)
holdfast_fuzzer(settings formats)
holdfast_fuzzer(stock_state formats)
holdfast_fuzzer(slot channel supervisor_link formats test_support)
holdfast_fuzzer(csv fuzz_applications)
holdfast_fuzzer(npy fuzz_applications)
holdfast_fuzzer(checkpoint fuzz_applications)
holdfast_fuzzer(png fuzz_applications)

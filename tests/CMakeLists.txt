find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O0")  # test code compiles in a third of the time; the product stays optimised

# holdfast_test(NAME SOURCES file... [PRIVATE target...] [NEEDS program...]): a GoogleTest program.
# NEEDS names the programs that its tests start.
function(holdfast_test name)
    cmake_parse_arguments(arg "" "" "SOURCES;PRIVATE;NEEDS" ${ARGN})
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE test_support GTest::gmock GTest::gtest_main ${arg_PRIVATE})
    if(arg_NEEDS)
        add_dependencies(${name} ${arg_NEEDS})
    endif()
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
        PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()

add_subdirectory(support)
add_subdirectory(fake_driver)
add_subdirectory(apps)
add_subdirectory(xml)
add_subdirectory(kernels)
add_subdirectory(api)
add_subdirectory(app)
add_subdirectory(client)
add_subdirectory(sim)
add_subdirectory(e2e)
add_subdirectory(differential)
add_subdirectory(packaging)
add_subdirectory(browser)
add_subdirectory(fuzz)
add_subdirectory(limits)
add_subdirectory(properties)
add_subdirectory(stored)
add_subdirectory(bench)
add_subdirectory(hardware)

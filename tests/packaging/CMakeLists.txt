find_package(Python3 COMPONENTS Interpreter REQUIRED)

set(names docs service)
if(NOT HOLDFAST_SANITIZE)  # nobody installs such a build, and its kit needs the sanitizer to link
    list(APPEND names kit server_bundle tarball)
endif()
foreach(name IN LISTS names)
    add_test(NAME packaging.${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
    set_tests_properties(packaging.${name} PROPERTIES ENVIRONMENT HOLDFAST_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600
        SKIP_REGULAR_EXPRESSION "OK [(]skipped=")
endforeach()

# Never built: it tells the linter how the example is compiled.
add_library(example_for_lint OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/collatz/collatz.cpp)
target_link_libraries(example_for_lint PRIVATE runtime CLI11::CLI11)

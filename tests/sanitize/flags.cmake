# The flags behind HOLDFAST_SANITIZE, for every target. ./dev fuzz and ./dev sanitize use them.
if(HOLDFAST_SANITIZE STREQUAL thread)
    set(sanitizers thread)
elseif(HOLDFAST_SANITIZE STREQUAL address)
    set(sanitizers address,undefined)
elseif(HOLDFAST_SANITIZE STREQUAL fuzz)
    set(sanitizers address,undefined,fuzzer-no-link)
else()
    message(FATAL_ERROR "HOLDFAST_SANITIZE must be address, thread or fuzz, not ${HOLDFAST_SANITIZE}")
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1")
# The fake drivers are also loaded by programs that have no sanitizer's runtime.
set(sanitize $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>>:-fsanitize=${sanitizers}>)
add_compile_options(${sanitize} -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only
    -w)  # warnings are for the ordinary build and the linter
add_link_options(${sanitize})
# No sanitizer sees an index that is outside a string or a vector, but inside its block of memory.
add_compile_definitions(_GLIBCXX_ASSERTIONS)

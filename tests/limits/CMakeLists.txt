holdfast_library(memory_cap SOURCES cap.cpp PUBLIC test_support)
target_compile_definitions(memory_cap PRIVATE $<$<BOOL:${HOLDFAST_SANITIZE}>:HOLDFAST_SANITIZED>)

holdfast_test(limits_test SOURCES documents_test.cpp network_test.cpp ../client/adapters/net/web_server.cpp
    PRIVATE memory_cap http net formats ZLIB::ZLIB)
holdfast_test(input_limits_test SOURCES inputs_test.cpp ../app/denoise/png_files.cpp
    PRIVATE memory_cap ZLIB::ZLIB NEEDS holdfast-denoise holdfast-lucas holdfast-pairsum)
holdfast_test(log_limits_test SOURCES logs_test.cpp ${PROJECT_SOURCE_DIR}/client/programs/daemon/log_files.cpp
    PRIVATE memory_cap e2e_support engine loop store)

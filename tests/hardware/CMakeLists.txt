# Not among the tests, since it needs a card: ./dev hardware
holdfast_program(faulty-app SOURCES faulty_app.cpp PRIVATE app_events kernels_gpu boinc_api boinc)
target_include_directories(faulty-app SYSTEM PRIVATE ${BOINC_INCLUDE_DIR})
holdfast_kernel(faulty-app churn SOURCES churn.cl GENCODE arch=compute_75,code=compute_75)
# Machine code for Jetson Orin alone.
holdfast_kernel(faulty-app churn_for_another_card SOURCES churn.cl GENCODE arch=compute_87,code=sm_87)

holdfast_program(hardware-check SOURCES hardware_check.cpp sandbox_check.cpp
    PRIVATE e2e_support supervisor_link GTest::gmock GTest::gtest_main)
add_dependencies(hardware-check faulty-app holdfast-pairsum)

find_package(OpenCL REQUIRED)
find_path(BOINC_INCLUDE_DIR boinc_api.h PATH_SUFFIXES boinc REQUIRED)

holdfast_library(runtime
    SOURCES boinc_host.cpp checkpoints.cpp device_choice.cpp program.cpp record.cpp run.cpp slicer.cpp
            terminal_host.cpp
    PUBLIC os channel kernels_cpu kernels_gpu
    # By name, so that the linker takes the shared libraries: Debian's static libboinc_api is empty.
    PRIVATE ZLIB::ZLIB OpenCL::OpenCL boinc_opencl boinc_api boinc)
target_include_directories(runtime SYSTEM PRIVATE ${BOINC_INCLUDE_DIR})
target_compile_definitions(runtime PRIVATE CL_TARGET_OPENCL_VERSION=120)

# holdfast_kernel(TARGET NAME SOURCES file... [DEFINES NAME=VALUE...] [GENCODE nvcc-value...])
# Embeds the sources, read in order after dialect.cl, in TARGET as `const holdfast::kernels::Code NAME`: as text for
# OpenCL and compiled for CUDA. GENCODE replaces the architectures of HOLDFAST_CUDA_ARCHITECTURES.
function(holdfast_kernel target name)
    cmake_parse_arguments(arg "" "" "SOURCES;DEFINES;GENCODE" ${ARGN})
    set(files ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/dialect.cl)
    foreach(file IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH file)
        list(APPEND files ${file})
    endforeach()
    list(TRANSFORM arg_DEFINES PREPEND -D OUTPUT_VARIABLE defines)

    set(binary "")
    get_property(nvcc GLOBAL PROPERTY HOLDFAST_NVCC)
    if(nvcc)
        if(NOT arg_GENCODE)
            list(TRANSFORM HOLDFAST_CUDA_ARCHITECTURES REPLACE "(.+)" "arch=compute_\\1,code=sm_\\1"
                 OUTPUT_VARIABLE arg_GENCODE)
            list(GET HOLDFAST_CUDA_ARCHITECTURES 0 oldest)
            list(APPEND arg_GENCODE "arch=compute_${oldest},code=compute_${oldest}")
        endif()
        list(TRANSFORM arg_GENCODE PREPEND -gencode=)
        list(TRANSFORM files PREPEND --pre-include= OUTPUT_VARIABLE earlier)
        list(POP_BACK earlier)
        list(GET files -1 last)
        set(binary ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
        set(strictness "")
        if(HOLDFAST_WERROR)
            set(strictness --Werror=all-warnings)
        endif()
        add_custom_command(OUTPUT ${binary} DEPENDS ${files} COMMENT "Compiling CUDA kernel ${name}" VERBATIM
            COMMAND ${nvcc} --fatbin -x cu ${strictness} ${arg_GENCODE} ${defines}
                    ${earlier} ${last} -o ${binary})
    endif()

    list(JOIN defines " " options)
    list(TRANSFORM files REPLACE "(.+)" ".incbin \"\\1\"" OUTPUT_VARIABLE include_source)
    list(JOIN include_source "\n" include_source)
    list(TRANSFORM binary REPLACE "(.+)" ".incbin \"\\1\"" OUTPUT_VARIABLE include_binary)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/code.cpp.in ${name}.cpp @ONLY)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp PROPERTIES OBJECT_DEPENDS "${files};${binary}"
        SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

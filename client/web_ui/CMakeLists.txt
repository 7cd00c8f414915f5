if(NOT HOLDFAST_WEB)
    holdfast_library(web_assets SOURCES no_assets.cpp)
    return()
endif()

# A plain clone lacks the three packages that the page is built with, so they are fetched as the lock file names them.
set(without "or configure with -DHOLDFAST_WEB=OFF to build without the web manager")
set(esbuild ${PROJECT_SOURCE_DIR}/node_modules/esbuild/bin/esbuild)
find_program(HOLDFAST_NODE NAMES node nodejs)
find_program(HOLDFAST_NPM npm)
if(NOT HOLDFAST_NODE OR (NOT EXISTS ${esbuild} AND NOT HOLDFAST_NPM))
    message(FATAL_ERROR "The web manager needs Node.js 18 or later and npm. Install them, ${without}.")
endif()
if(NOT EXISTS ${esbuild})
    message(STATUS "Fetching the web manager's packages")
    execute_process(COMMAND ${HOLDFAST_NPM} ci --omit=dev --ignore-scripts --loglevel=error
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE failure)
    if(failure)
        message(FATAL_ERROR "`npm ci --omit=dev` failed in ${PROJECT_SOURCE_DIR}. Mend that, ${without}.")
    endif()
endif()

set(page ${CMAKE_CURRENT_SOURCE_DIR})
set(out ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${page}/*)
add_custom_command(OUTPUT ${out}/assets.cpp
    BYPRODUCTS ${out}/main.js ${out}/main.css
    COMMAND ${esbuild} ${page}/main.tsx --bundle --minify --format=esm --target=es2022 --log-level=warning
            --outdir=${out}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${out}/assets.cpp
            "-DFILES=${page}/index.html;${page}/icon.svg;${out}/main.js;${out}/main.css"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_page.cmake
    DEPENDS ${page_sources} embed_page.cmake ${PROJECT_SOURCE_DIR}/package-lock.json
    COMMENT "Bundling the web manager"
    VERBATIM)
holdfast_library(web_assets SOURCES ${out}/assets.cpp)
set_source_files_properties(${out}/assets.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

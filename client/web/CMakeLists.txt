holdfast_library(web
    SOURCES accounts.cpp call.cpp commands.cpp feed.cpp gate.cpp metrics.cpp page.cpp past.cpp records.cpp routes.cpp
            server.cpp sessions.cpp settings_effect.cpp settings_files.cpp settings_values.cpp tasks.cpp views.cpp
            xml_edit.cpp
    PUBLIC ports http
    PRIVATE policy wire)

# The glob has CMake look again after `npm ci`.
find_program(HOLDFAST_NODE NAMES node nodejs)
file(GLOB esbuild CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/node_modules/esbuild/bin/esbuild)
if(NOT HOLDFAST_NODE OR NOT esbuild)
    message(STATUS "The web manager is left out: it needs Node.js, and `npm ci --omit=dev` in the source directory")
    target_sources(web PRIVATE no_assets.cpp)
    return()
endif()

set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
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
target_link_libraries(web PRIVATE web_assets)

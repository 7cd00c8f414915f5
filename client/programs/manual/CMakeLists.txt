holdfast_library(manual SOURCES completion.cpp page.cpp PUBLIC os)

# Each program writes its own pages and completion, from the definitions by which it reads its command line.
set(out ${PROJECT_BINARY_DIR}/manual)
add_custom_command(OUTPUT ${out}/man1/holdfast.1
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${out}
    COMMAND holdfastd --write_manual ${out}
    COMMAND holdfast --write-manual ${out}
    DEPENDS holdfast holdfastd
    COMMENT "Writing the manual pages and bash completion"
    VERBATIM)
add_custom_target(manual-pages ALL DEPENDS ${out}/man1/holdfast.1)

include(GNUInstallDirs)
install(DIRECTORY ${out}/man1 DESTINATION ${CMAKE_INSTALL_MANDIR})
install(DIRECTORY ${out}/completions DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion)

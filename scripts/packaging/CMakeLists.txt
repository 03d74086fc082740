# Install rules, the man page, and the Debian package. No installed file holds the prefix, so an
# installation can be moved.
set(built ${PROJECT_BINARY_DIR}/${CYCLEPROF_EXTENSION_DIR})
set(help ${built}/cycleprof/help.json)
set(man_page ${PROJECT_BINARY_DIR}/share/man/man1/cycleprof.1)
string(REGEX REPLACE "^3\\." "" python_minor ${CYCLEPROF_PYTHON_VERSION})
math(EXPR next_python_minor "${python_minor} + 1")

file(GLOB_RECURSE python_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/gdbext/*.py)
add_custom_command(
  OUTPUT ${help} ${man_page}
  COMMAND ${CMAKE_COMMAND} -E env CYCLEPROF_SOURCES=${CMAKE_CURRENT_SOURCE_DIR} ${CYCLEPROF_GDB} -nx -batch -ex
          "python import os, runpy$<SEMICOLON> runpy.run_path(os.environ['CYCLEPROF_SOURCES'] + '/write_help.py')"
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  DEPENDS write_help.py cycleprof.1.in ${python_sources} cycleprof cycleprof_extension cycleprof_python
  COMMENT "Writing the commands' help and the man page"
  VERBATIM)
add_custom_target(cycleprof_help ALL DEPENDS ${help} ${man_page})

set_target_properties(cycleprof cycleprof-counters cycleprof_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS cycleprof DESTINATION bin)
install(TARGETS cycleprof-counters DESTINATION ${CYCLEPROF_EXTENSION_DIR})
install(TARGETS cycleprof_python DESTINATION ${CYCLEPROF_EXTENSION_DIR}/cycleprof)
install(FILES ${help} DESTINATION ${CYCLEPROF_EXTENSION_DIR}/cycleprof)
set(leftovers PATTERN ".*" EXCLUDE PATTERN "*~" EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../../gdbext/ ../../native/runtime DESTINATION ${CYCLEPROF_EXTENSION_DIR}
        PATTERN CMakeLists.txt EXCLUDE ${leftovers})
install(FILES ${man_page} DESTINATION share/man/man1)
install(FILES completion/cycleprof.bash DESTINATION share/bash-completion/completions RENAME cycleprof)
install(FILES completion/cycleprof.zsh DESTINATION share/zsh/site-functions RENAME _cycleprof)
install(FILES completion/cycleprof.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ../../README.md DESTINATION share/doc/cycleprof)
install(DIRECTORY ../../docs DESTINATION share/doc/cycleprof PATTERN "*.py" EXCLUDE ${leftovers})
configure_file(compile_python.cmake.in compile_python.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/compile_python.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The cycleprof maintainers <cycleprof@example.org>" CACHE STRING
    "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler of programs and of simulators' traces, inside GDB")
set(CPACK_PACKAGE_DESCRIPTION
    "It records a program and times it on a model, or indexes a trace of Onikiri 2,
gem5 or an RTL core. Then it answers in GDB: which line stalled, why, and which
variable is to blame. Breakpoints and reverse execution work on the recording.
The recorder, cycleprof-valgrind, contains Valgrind's core and is under the GPL.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/arrange.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The core suits one version of Python, and Debian's GDB embeds that of python3.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gdb-multiarch (>= 12), python3 (>= 3.${python_minor}), python3 (<< 3.${next_python_minor})")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc-riscv64-unknown-elf, picolibc-riscv64-unknown-elf, linux-perf")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)

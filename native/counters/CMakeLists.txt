# PAPI prints, installs handlers and loads other libraries, so it gets a process of its own: neither
# GDB nor `cycleprof` links to it.
pkg_check_modules(papi REQUIRED IMPORTED_TARGET papi)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cycleprof-counters ${sources})
target_link_libraries(cycleprof-counters PRIVATE cycleprof_program PkgConfig::papi)
# GDB must find `cycleprof_empty_function` even if the program is stripped.
set_target_properties(cycleprof-counters PROPERTIES
  ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CYCLEPROF_EXTENSION_DIR})

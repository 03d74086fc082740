find_package(CLI11 REQUIRED)

add_executable(cycleprof main.cpp gdb_command.cpp index_command.cpp serve_command.cpp terminal.cpp)
target_link_libraries(cycleprof PRIVATE cycleprof_indexer cycleprof_query cycleprof_replay CLI11::CLI11)
target_compile_definitions(cycleprof PRIVATE
  CYCLEPROF_VERSION="${PROJECT_VERSION}"
  CYCLEPROF_GDB="${CYCLEPROF_GDB}"
  CYCLEPROF_EXTENSION_DIR="${CYCLEPROF_EXTENSION_DIR}")

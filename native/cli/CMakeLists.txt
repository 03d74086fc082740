find_package(CLI11 REQUIRED)

add_subdirectory(../record record)

file(GLOB sources CONFIGURE_DEPENDS *.cpp study/*.cpp)
add_executable(cycleprof ${sources})
target_link_libraries(cycleprof PRIVATE cycleprof_record cycleprof_scanners cycleprof_replay CLI11::CLI11)
target_compile_definitions(cycleprof PRIVATE
  CYCLEPROF_VERSION="${PROJECT_VERSION}")

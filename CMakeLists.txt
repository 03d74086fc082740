cmake_minimum_required(VERSION 3.22)
project(cycleprof VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-restrict)  # GCC 12 raises it falsely within std::string.
else()
  add_compile_options(-Wno-deprecated-declarations)  # Clang raises it within std::stable_sort.
endif()

# Most of a file's time goes to its headers, so the files of a folder are compiled as one, and no two
# of them may give one name to different things. -DCMAKE_UNITY_BUILD=OFF compiles each alone.
option(CMAKE_UNITY_BUILD "Compile the files of each folder as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
function(cycleprof_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

option(CYCLEPROF_TESTS "Build the unit tests and the benchmark's tools" OFF)
set(CYCLEPROF_SANITIZERS "" CACHE STRING "What -fsanitize takes; see scripts/sanitize")
if(CYCLEPROF_SANITIZERS)
  add_compile_options(-fsanitize=${CYCLEPROF_SANITIZERS} -fno-sanitize-recover=all -g1
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${CYCLEPROF_SANITIZERS})
endif()

# The build folder has the shape of an installation: the program finds the extension from its own path.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CYCLEPROF_EXTENSION_DIR lib/cycleprof)

add_subdirectory(native)
add_subdirectory(gdbext)
add_subdirectory(scripts/packaging)
if(CYCLEPROF_TESTS)
  add_subdirectory(tests)
endif()

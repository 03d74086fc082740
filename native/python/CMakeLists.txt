# The module must suit the Python inside GDB, which is often not the python3 on PATH. So ask GDB.
find_program(CYCLEPROF_GDB NAMES gdb-multiarch gdb REQUIRED DOC "The GDB to build the extension for")
execute_process(
  COMMAND ${CYCLEPROF_GDB} -nx -batch -ex
          "python import sys, sysconfig as s; print(';'.join([s.get_paths()['include'], str(s.get_config_var('EXT_SUFFIX')), s.get_python_version(), gdb.VERSION]))"
  OUTPUT_VARIABLE gdb_python OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT gdb_python)
  message(FATAL_ERROR "${CYCLEPROF_GDB} has no Python. Name a GDB that has with -DCYCLEPROF_GDB=PATH.")
endif()
list(GET gdb_python 0 python_headers)
list(GET gdb_python 1 module_suffix)
list(GET gdb_python 2 python_version)
list(GET gdb_python 3 gdb_version)
string(REGEX MATCH "[0-9]+\\.[0-9]+" gdb_version "${gdb_version}")
if(gdb_version VERSION_LESS 12 OR python_version VERSION_LESS 3.9)
  message(FATAL_ERROR "${CYCLEPROF_GDB} is GDB ${gdb_version} with Python ${python_version}. Name one of "
                      "version 12 or later, with Python 3.9 or later, with -DCYCLEPROF_GDB=PATH.")
endif()
set(CYCLEPROF_PYTHON_VERSION ${python_version} CACHE INTERNAL "")
if(NOT EXISTS ${python_headers}/Python.h)
  message(FATAL_ERROR "The headers of GDB's Python are not in ${python_headers}. Install python3-dev.")
endif()
find_path(PYBIND11_HEADERS pybind11/pybind11.h REQUIRED)

add_library(cycleprof_python MODULE accesses.cpp code.cpp module.cpp queries.cpp studies.cpp)
target_include_directories(cycleprof_python SYSTEM PRIVATE ${python_headers} ${PYBIND11_HEADERS})
target_link_libraries(cycleprof_python PRIVATE cycleprof_scanners cycleprof_indexer)
# GDB exports an operator new of its own, under which a failed allocation is an internal error.
# With a private C++ library it is a MemoryError.
target_link_options(cycleprof_python PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(cycleprof_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX ${module_suffix}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CYCLEPROF_EXTENSION_DIR}/cycleprof)

set(headers ${PROJECT_BINARY_DIR}/include/record)
file(MAKE_DIRECTORY ${headers})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/record SYMBOLIC)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(cycleprof_record STATIC ${sources})
cycleprof_unite(cycleprof_record)
target_include_directories(cycleprof_record PUBLIC ${headers})
target_link_libraries(cycleprof_record PUBLIC cycleprof_indexer cycleprof_stream)
target_compile_definitions(cycleprof_record PRIVATE CYCLEPROF_GDB="${CYCLEPROF_GDB}"
                           CYCLEPROF_EXTENSION_DIR="${CYCLEPROF_EXTENSION_DIR}"
                           CYCLEPROF_NO_RECORDER="${CYCLEPROF_NO_RECORDER}")

# What `cycleprof cc` compiles and what gem5 runs are installed as source.
file(GLOB_RECURSE runtime CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/native
     ${PROJECT_SOURCE_DIR}/native/runtime/*.[ch] ${PROJECT_SOURCE_DIR}/native/runtime/*.py)
foreach(source ${runtime})
  set(copy ${PROJECT_BINARY_DIR}/${CYCLEPROF_EXTENSION_DIR}/${source})
  configure_file(${PROJECT_SOURCE_DIR}/native/${source} ${copy} COPYONLY)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.pyi py.typed
     *.html *.css *.js)
foreach(source ${sources})
  set(copy ${PROJECT_BINARY_DIR}/${CYCLEPROF_EXTENSION_DIR}/${source})
  add_custom_command(
    OUTPUT ${copy}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${copy}
    DEPENDS ${source}
    COMMENT "Copying ${source}"
    VERBATIM)
  list(APPEND copies ${copy})
endforeach()
add_custom_target(cycleprof_extension ALL DEPENDS ${copies})

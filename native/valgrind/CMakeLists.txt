# The recorder is a Valgrind tool. All else builds without it, and CYCLEPROF_NO_RECORDER says why.
pkg_check_modules(valgrind QUIET valgrind)
pkg_get_variable(valgrind_platform valgrind platform)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(lack "it runs on x86-64 alone, and this machine is ${CMAKE_SYSTEM_PROCESSOR}. Use --with perf, or a simulator")
elseif(NOT valgrind_FOUND OR NOT valgrind_platform STREQUAL amd64-linux)
  set(lack "Valgrind was missing when cycleprof was built. Install valgrind, and build cycleprof again")
endif()
set(CYCLEPROF_NO_RECORDER "${lack}" PARENT_SCOPE)
if(lack)
  message(WARNING "There will be no recorder: ${lack}.")
  return()
endif()

enable_language(C)
# It has no C library, and so no sanitizer either.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(cycleprof-valgrind ${sources})
set_target_properties(
  cycleprof-valgrind PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE OFF
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CYCLEPROF_EXTENSION_DIR})
target_include_directories(cycleprof-valgrind SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
target_compile_definitions(cycleprof-valgrind PRIVATE VGA_amd64=1 VGO_linux=1 VGP_amd64_linux=1
                                                      VGPV_amd64_linux_vanilla=1)
target_compile_options(cycleprof-valgrind PRIVATE -O2 -Wall -fno-stack-protector -fno-builtin -fno-pie)
pkg_get_variable(load_address valgrind valt_load_address)
target_link_options(cycleprof-valgrind PRIVATE -static -no-pie -nodefaultlibs -nostartfiles -u _start
                    LINKER:-Ttext-segment=${load_address} LINKER:--wrap=vgPlain_di_notify_mmap)
target_link_libraries(cycleprof-valgrind PRIVATE ${valgrind_LDFLAGS} gcc-sup-amd64-linux)
install(TARGETS cycleprof-valgrind DESTINATION ${CYCLEPROF_EXTENSION_DIR})

find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_library(fuzz_exercise STATIC EXCLUDE_FROM_ALL fuzz/exercise.cpp fuzz/questions.cpp)
target_link_libraries(fuzz_exercise PUBLIC cycleprof_indexer cycleprof_export cycleprof_replay
                      cycleprof_stream)
target_compile_definitions(fuzz_exercise PUBLIC CYCLEPROF_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Only scripts/fuzz, with Clang, can link it.
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_exercise)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
target_link_libraries(unit_tests PRIVATE fuzz_exercise GTest::gtest_main GTest::gmock ${RAPIDCHECK})
# Optimising the tests' own code would cost more time than it saves.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_options(fuzz_exercise PRIVATE -O0)

add_executable(repeat_trace EXCLUDE_FROM_ALL bench/repeat_trace.cpp)
target_link_libraries(repeat_trace PRIVATE cycleprof_input)

add_executable(play_program EXCLUDE_FROM_ALL bench/play_program.cpp)
target_link_libraries(play_program PRIVATE cycleprof_program)

add_custom_target(test_programs DEPENDS unit_tests repeat_trace play_program)

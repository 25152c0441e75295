cmake_minimum_required(VERSION 3.20)
project(Pitot VERSION 1.1.0 DESCRIPTION "A tracer and profiler for accelerator programs" LANGUAGES C)

option(PITOT_WERROR "Treat warnings as errors" OFF)
option(PITOT_TESTS "Build the tests" OFF)
option(PITOT_BENCH "Build the benchmark" OFF)
set(PITOT_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

include(cmake/Settings.cmake)

add_subdirectory(src)
add_subdirectory(examples)
include(cmake/Package.cmake)
include(cmake/Debian.cmake)

if(PITOT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(PITOT_BENCH)
    add_subdirectory(bench)
endif()

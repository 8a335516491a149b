cmake_minimum_required(VERSION 3.25)
project(warren VERSION 0.1.0 LANGUAGES CXX)

option(WARREN_TESTS "Build the tests" ON)
set(WARREN_SANITIZERS "" CACHE STRING "Value for -fsanitize=")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(console)
add_subdirectory(src)
include(cmake/install.cmake)
if(WARREN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# GNU Radio's own CMake modules need FindPythonInterp, which policies above 3.26 remove.
cmake_minimum_required(VERSION 3.18...3.26)
project(gr-correntropy VERSION 0.2.0 LANGUAGES CXX C)

include(cmake/Compiler.cmake)
set(BUILD_SHARED_LIBS ON)

include(cmake/Prefix.cmake)
find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks fft filter analog digital)

add_subdirectory(lib)
add_subdirectory(python)
add_subdirectory(benchmarks)
add_subdirectory(tests/cpp)
include(cmake/Install.cmake)

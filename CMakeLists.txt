# GNU Radio's own CMake modules need FindPythonInterp, which policies above 3.26 remove.
cmake_minimum_required(VERSION 3.18...3.26)
project(gr-correntropy VERSION 0.1.0 LANGUAGES CXX C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(BUILD_SHARED_LIBS ON)

include(cmake/Prefix.cmake)
find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks fft filter analog digital)
find_package(hwy 1.0 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

add_compile_options(-Wall -Wextra -Wno-psabi)
add_subdirectory(lib)
add_subdirectory(python)
include(cmake/Install.cmake)

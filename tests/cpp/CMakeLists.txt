# Tests of lib/dsp, with no scheduler. This folder is also a project of its own, which is how
# scripts/test-aarch64 builds it with no GNU Radio libraries for that processor.
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    cmake_minimum_required(VERSION 3.18)
    project(correntropy-tests LANGUAGES CXX)
    include(../../cmake/Compiler.cmake)
    include(../../lib/dsp/dsp.cmake)
endif()

find_package(doctest QUIET)
if(doctest_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS *.cc)
    unite(sources)
    add_executable(dsp_tests EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(dsp_tests PRIVATE correntropy-dsp doctest::doctest)
    target_include_directories(dsp_tests PRIVATE .) # where Highway looks to read a file again
    # The references are plain loops, which take longer to optimise than to run.
    target_compile_options(dsp_tests PRIVATE -O1)
endif()

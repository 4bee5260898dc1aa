# The signal processing. It links nothing of GNU Radio, so tests/cpp can build it for any processor.
find_package(hwy 1.0 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
find_library(FFTW_LIBRARY fftw3f REQUIRED)
find_library(FFTW_THREADS_LIBRARY fftw3f_threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cc)
list(FILTER sources EXCLUDE REGEX /dsp/noise/) # which draws from GNU Radio's generator
include(${CMAKE_CURRENT_LIST_DIR}/rules/declare/rules.cmake)
set(rules ${sources})
list(FILTER rules INCLUDE REGEX /dsp/rules/)
list(FILTER sources EXCLUDE REGEX /dsp/rules/)
unite(rules)
unite(sources)
add_library(correntropy-dsp OBJECT ${sources} ${rules} ${rule_sources})

# Only the multiply-adds that are written out get fused, so every copy of a loop rounds alike.
set_property(SOURCE ${rules} ${rule_sources} APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=off)

target_include_directories(correntropy-dsp PUBLIC
    ${CMAKE_CURRENT_LIST_DIR}/.. ${CMAKE_CURRENT_LIST_DIR}/../../include
    $<$<TARGET_EXISTS:gnuradio::gnuradio-runtime>:$<TARGET_PROPERTY:gnuradio::gnuradio-runtime,INTERFACE_INCLUDE_DIRECTORIES>>)
target_link_libraries(correntropy-dsp PUBLIC hwy::hwy Eigen3::Eigen
    ${FFTW_THREADS_LIBRARY} ${FFTW_LIBRARY})
target_include_directories(correntropy-dsp PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(correntropy-dsp SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
target_compile_definitions(correntropy-dsp PRIVATE gnuradio_correntropy_EXPORTS)
# Neither flag changes a finite result: they drop errno and the NaN rescue in complex products.
target_compile_options(correntropy-dsp PUBLIC
    -fno-math-errno $<$<CXX_COMPILER_ID:GNU>:-fcx-fortran-rules>)

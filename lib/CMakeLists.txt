add_library(gnuradio-correntropy
    dsp/constellation.cc
    dsp/named_constellations.cc
    dsp/simd/targets.cc
)
add_library(gnuradio::gnuradio-correntropy ALIAS gnuradio-correntropy)

target_include_directories(gnuradio-correntropy
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gnuradio-correntropy
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE gnuradio::gnuradio-fft hwy::hwy Eigen3::Eigen)
# Neither flag changes a finite result: they drop errno and the NaN rescue in complex products.
target_compile_options(gnuradio-correntropy PRIVATE
    -fno-math-errno $<$<CXX_COMPILER_ID:GNU>:-fcx-fortran-rules>)
set_target_properties(gnuradio-correntropy PROPERTIES
    DEFINE_SYMBOL gnuradio_correntropy_EXPORTS
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

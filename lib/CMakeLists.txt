include(dsp/dsp.cmake)

file(GLOB blocks CONFIGURE_DEPENDS blocks/*.cc)
file(GLOB noise CONFIGURE_DEPENDS dsp/noise/*.cc)
unite(blocks)
unite(noise)
add_library(gnuradio-correntropy ${blocks} ${noise})
add_library(gnuradio::gnuradio-correntropy ALIAS gnuradio-correntropy)
# A seed gives the same noise whether or not the processor can fuse multiply-adds.
set_source_files_properties(${noise} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

target_include_directories(gnuradio-correntropy
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(gnuradio-correntropy
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE $<BUILD_INTERFACE:correntropy-dsp> gnuradio::gnuradio-fft)
set_target_properties(gnuradio-correntropy PROPERTIES
    DEFINE_SYMBOL gnuradio_correntropy_EXPORTS
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

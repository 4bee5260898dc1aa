add_library(gnuradio-correntropy
    blocks/auto_equalizer.cc
    blocks/delaying_block.cc
    blocks/impulse_blanker.cc
    dsp/auto/acquisition.cc
    dsp/auto/alphabet.cc
    dsp/auto/auto_kernel.cc
    dsp/auto/blanker.cc
    dsp/auto/carrier_search.cc
    dsp/auto/data_checks.cc
    dsp/auto/hit_fitter.cc
    dsp/auto/impulse_remover.cc
    dsp/auto/receiver.cc
    dsp/auto/tap_stepper.cc
    dsp/auto/tracker.cc
    dsp/auto/trainer.cc
    dsp/auto/whitener.cc
    dsp/auto/window_fit.cc
    dsp/constellation.cc
    dsp/named_constellations.cc
    dsp/simd/array_ops.cc
    dsp/simd/targets.cc
)

file(GLOB rules CONFIGURE_DEPENDS dsp/rules/*.cc)
set(rule_blocks
    ${rules}
    blocks/adaptive_filter.cc
    blocks/equalizer.cc
    blocks/impulsive_noise.cc
    dsp/criteria/nearby_points.cc
    dsp/filter/decision_feedback.cc
    dsp/filter/filter_kernel.cc
    dsp/filter/filter_settings.cc
    dsp/filter/frame_ops.cc
    dsp/filter/quality_meter.cc
    dsp/noise/noise_kernel.cc
    dsp/noise/noise_models.cc
    dsp/parameters.cc
    dsp/rule.cc
)
target_sources(gnuradio-correntropy PRIVATE ${rule_blocks})
# Only the multiply-adds that are written out get fused, so every copy of a loop rounds alike.
set_source_files_properties(${rule_blocks} PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

add_library(gnuradio::gnuradio-correntropy ALIAS gnuradio-correntropy)

target_include_directories(gnuradio-correntropy
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gnuradio-correntropy
    PUBLIC gnuradio::gnuradio-runtime
    PRIVATE hwy::hwy Eigen3::Eigen)
# Neither flag changes a finite result: they drop errno and the NaN rescue in complex products.
target_compile_options(gnuradio-correntropy PRIVATE
    -fno-math-errno $<$<CXX_COMPILER_ID:GNU>:-fcx-fortran-rules>)
set_target_properties(gnuradio-correntropy PROPERTIES
    DEFINE_SYMBOL gnuradio_correntropy_EXPORTS
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

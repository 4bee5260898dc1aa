# Built only on request, by scripts/benchmark.
find_library(LIQUID_LIBRARY liquid)
find_library(SPEEX_LIBRARY speexdsp)
if(LIQUID_LIBRARY AND SPEEX_LIBRARY)
    add_library(native_peers MODULE EXCLUDE_FROM_ALL liquid_peer.cc speex_peer.cc)
    target_link_libraries(native_peers PRIVATE ${LIQUID_LIBRARY} ${SPEEX_LIBRARY})
    # liquid-dsp 1.5's header marks the wrong declarations as deprecated.
    target_compile_options(native_peers PRIVATE -Wno-deprecated-declarations)
    set_target_properties(native_peers PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default)
endif()

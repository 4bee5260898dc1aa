# Built only on request, by scripts/benchmark.
find_library(LIQUID_LIBRARY liquid)
if(LIQUID_LIBRARY)
    add_library(liquid_peer MODULE EXCLUDE_FROM_ALL liquid_peer.cc)
    target_link_libraries(liquid_peer PRIVATE ${LIQUID_LIBRARY})
    # liquid-dsp 1.5's header marks the wrong declarations as deprecated.
    target_compile_options(liquid_peer PRIVATE -Wno-deprecated-declarations)
    set_target_properties(liquid_peer PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default)
endif()

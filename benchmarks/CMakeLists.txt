# Built only on request, by scripts/benchmark.
find_library(LIQUID_LIBRARY liquid)
if(LIQUID_LIBRARY)
    add_library(liquid_peer MODULE EXCLUDE_FROM_ALL liquid_peer.cc)
    target_link_libraries(liquid_peer PRIVATE ${LIQUID_LIBRARY})
    set_target_properties(liquid_peer PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET default)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Pybind11.cmake)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cc)
unite(bindings)
pybind11_add_module(_native NO_EXTRAS ${bindings})
target_link_libraries(_native PRIVATE gnuradio-correntropy)
target_compile_definitions(_native PRIVATE CORRENTROPY_VERSION="${PROJECT_VERSION}")
# Bindings only forward calls, so build time matters more than their speed.
target_compile_options(_native PRIVATE $<$<CONFIG:Release>:-O1>)

# Stage the package so that PYTHONPATH=build/python imports it.
set(stage ${CMAKE_CURRENT_BINARY_DIR}/gnuradio/correntropy)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stage})
file(MAKE_DIRECTORY ${stage})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/correntropy correntropy/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/correntropy/${entry} ${stage}/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gr_correntropy
    ${CMAKE_CURRENT_BINARY_DIR}/gr_correntropy SYMBOLIC)

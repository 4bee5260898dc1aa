# What `cmake --install`, CPack and pip install, and where.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(SKBUILD)
    # A wheel holds no symbolic links, and keeps the library beside the module.
    set(python_dir .)
    set(library_dir gnuradio/correntropy)
    set(data_dir ${SKBUILD_DATA_DIR}/share)
    set_property(TARGET gnuradio-correntropy PROPERTY VERSION)
    set_property(TARGET gnuradio-correntropy PROPERTY SOVERSION)
else()
    set(python_dir ${GR_PYTHON_DIR})
    set(library_dir ${CMAKE_INSTALL_LIBDIR})
    set(data_dir ${CMAKE_INSTALL_DATADIR})
endif()

function(path_between result from to)
    get_filename_component(from ${from} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
    get_filename_component(to ${to} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
    file(RELATIVE_PATH path ${from} ${to})
    set(${result} ./${path} PARENT_SCOPE)
endfunction()

# A relative RPATH needs no ldconfig, and survives a change of prefix.
path_between(module_to_library ${python_dir}/gnuradio/correntropy ${library_dir})
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/${module_to_library}")
set_target_properties(_native gnuradio-correntropy PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS gnuradio-correntropy EXPORT targets LIBRARY DESTINATION ${library_dir})
install(TARGETS _native LIBRARY DESTINATION ${python_dir}/gnuradio/correntropy)
install(DIRECTORY python/correntropy DESTINATION ${python_dir}/gnuradio PATTERN __pycache__ EXCLUDE)
install(DIRECTORY python/gr_correntropy DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY grc/ DESTINATION ${data_dir}/gnuradio/grc/blocks
    FILES_MATCHING PATTERN *.block.yml)
install(DIRECTORY examples/ DESTINATION ${data_dir}/gnuradio/examples/correntropy
    FILES_MATCHING PATTERN *.grc PATTERN *.py PATTERN *.cc PATTERN CMakeLists.txt PATTERN __pycache__ EXCLUDE)

if(SKBUILD)
    return() # pip writes the command's launcher, and a wheel has no use for C++ files.
endif()

function(write_launcher file packages_from_launcher)
    configure_file(cmake/gr_correntropy.in ${file} @ONLY)
endfunction()
path_between(launcher_to_packages ${CMAKE_INSTALL_BINDIR} ${python_dir})
write_launcher(bin/gr_correntropy ../python)
write_launcher(to-install/gr_correntropy ${launcher_to_packages})
install(PROGRAMS ${PROJECT_BINARY_DIR}/to-install/gr_correntropy TYPE BIN)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gnuradio-correntropy)
set(version_file ${PROJECT_BINARY_DIR}/to-install/gnuradio-correntropyConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT targets NAMESPACE gnuradio:: FILE gnuradio-correntropyTargets.cmake
    DESTINATION ${config_dir})
install(FILES cmake/gnuradio-correntropyConfig.cmake ${version_file} DESTINATION ${config_dir})
install(FILES LICENSE CHANGELOG.md TYPE DOC)

# Only Debian's Python looks in dist-packages, and there it does so under /usr too.
if(python_dir MATCHES "dist-packages$")
    include(${CMAKE_CURRENT_LIST_DIR}/DebianPackage.cmake)
endif()

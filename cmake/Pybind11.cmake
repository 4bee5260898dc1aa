# Finds a pybind11 whose modules can derive from GNU Radio's blocks.

# GNU Radio's package has named its interpreter in PYTHON_EXECUTABLE; pybind11 must use that one.
set(PYBIND11_FINDPYTHON OFF)
find_package(pybind11 REQUIRED)

get_target_property(gnuradio_library gnuradio::gnuradio-runtime LOCATION)
get_filename_component(gnuradio_library_dir ${gnuradio_library} DIRECTORY)
find_program(GNURADIO_CONFIG_INFO gnuradio-config-info REQUIRED
    HINTS ${gnuradio_library_dir}/../bin ${gnuradio_library_dir}/../../bin)
execute_process(COMMAND ${GNURADIO_CONFIG_INFO} --pybind
    OUTPUT_VARIABLE gnuradio_pybind11 OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(gnuradio_pybind11 MATCHES "^[0-9]+\\.[0-9]+")
    set(wanted_series ${CMAKE_MATCH_0})
    string(REGEX MATCH "^[0-9]+\\.[0-9]+" found_series ${pybind11_VERSION})
    if(NOT found_series STREQUAL wanted_series)
        message(FATAL_ERROR
            "GNU Radio was built with pybind11 ${gnuradio_pybind11}, but ${pybind11_DIR} holds "
            "${pybind11_VERSION}, with which the module could not be imported. Install pybind11 "
            "${wanted_series}, and name the folder of its pybind11Config.cmake in -Dpybind11_DIR.")
    endif()
endif()

# conda-forge blanks these ABI tags in GNU Radio's bindings, and ours must carry the same ones.
file(STRINGS ${Gnuradio_DIR}/GrPybind.cmake blanked_tags REGEX "PYBIND11_COMPILER_TYPE=\"\"")
if(blanked_tags)
    add_compile_definitions(PYBIND11_COMPILER_TYPE="" PYBIND11_BUILD_ABI="")
endif()

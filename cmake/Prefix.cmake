# Defaults that let an install work with no further step. GNU Radio's package reads them.

if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT AND DEFINED ENV{CONDA_PREFIX}
        AND EXISTS "$ENV{CONDA_PREFIX}/lib/cmake/gnuradio")
    set(CMAKE_INSTALL_PREFIX $ENV{CONDA_PREFIX} CACHE PATH "Install prefix" FORCE)
endif()

# GNU Radio would choose site-packages, which Debian's Python does not search.
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version AND NOT GR_PYTHON_DIR)
    set(GR_PYTHON_DIR lib/python3/dist-packages)
endif()

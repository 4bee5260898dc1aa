# `cpack` in the build folder makes a .deb for the release of Debian or Ubuntu that it runs on.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gr-correntropy authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GNU Radio receivers and equalizers that withstand impulsive noise")
set(CPACK_PACKAGE_DESCRIPTION
    "A blind receiver, equalizers, adaptive filters and an impulse blanker,
with GNU Radio Companion blocks and the gr_correntropy command.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION hamradio)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gnuradio, libfftw3-single3, \
python${PYTHON_VERSION_MAJOR}.${PYTHON_VERSION_MINOR}, python3-matplotlib, \
python3-numpy, python3-scipy, python3-soundfile, python3-tqdm")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS gnuradio-dev)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/prerm)
include(CPack)

cmake_minimum_required(VERSION 3.18...3.26)
project(equalize_qpsk LANGUAGES CXX C)

find_package(gnuradio-correntropy REQUIRED)
add_executable(equalize_qpsk equalize_qpsk.cc)
target_link_libraries(equalize_qpsk gnuradio::gnuradio-correntropy)

cmake_minimum_required(VERSION 3.25)
project(waveform CXX)
include(../common/Example.cmake)

add_executable(waveform main.cpp picture.cpp)
shardgrad_differentiate(waveform model.h)
use_example_common(waveform MINIMISER)

find_package(ZLIB REQUIRED)
target_link_libraries(waveform PRIVATE ZLIB::ZLIB)

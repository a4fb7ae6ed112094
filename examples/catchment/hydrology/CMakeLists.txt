add_library(hydrology STATIC catchment.cpp reservoirs.cpp snow.cpp soil.cpp)
target_include_directories(hydrology PUBLIC ..)
target_compile_features(hydrology PUBLIC cxx_std_17)

add_executable(fft main.cpp)
target_link_libraries(fft PRIVATE barecuda::barecuda)

barecuda_test(interop GPU)

barecuda_sim_library(stand_in_cufft cufft stand_ins/cufft.cpp)
set_target_properties(stand_in_cufft PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(stand_in_cufft PRIVATE barecuda_sim_driver)
target_compile_definitions(test_interop PRIVATE
  STAND_IN_CUFFT="$<TARGET_FILE:stand_in_cufft>")
add_dependencies(test_interop stand_in_cufft)

# NVIDIA's headers, where they exist, are what abi_test.cpp compares our declarations with.
find_path(BARECUDA_NVRTC_INCLUDE_DIR nvrtc.h HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
if(BARECUDA_NVRTC_INCLUDE_DIR)
  target_include_directories(test_interop SYSTEM PRIVATE ${BARECUDA_NVRTC_INCLUDE_DIR})
endif()

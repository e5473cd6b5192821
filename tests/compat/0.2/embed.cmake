# What CMake gained, on the target that `program` names.
barecuda_add_kernels(${program} PROJECT ${CMAKE_CURRENT_LIST_DIR}/kernels ENUM StoredKernels)
target_link_libraries(${program} PRIVATE barecuda::c barecuda::utf8)

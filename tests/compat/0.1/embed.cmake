# Every argument of barecuda_add_kernels(), on the target that `program` names.
barecuda_add_kernels(${program} PROJECT ${CMAKE_CURRENT_LIST_DIR}/kernels ENUM CompatKernels)

set(COMPAT_FEWER_TIERS sm75)
barecuda_add_kernels(${program} PROJECT ${CMAKE_CURRENT_LIST_DIR}/kernels/kernels.json ENUM Fewer
  NAMESPACE compat HEADER fewer_tiers.hpp TIERS_OPTION COMPAT_FEWER_TIERS)

barecuda_add_kernels(${program} PROJECT ${CMAKE_CURRENT_LIST_DIR}/kernels ENUM HollowKernels NO_IMAGES)

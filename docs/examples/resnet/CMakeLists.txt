add_executable(resnet flags.cpp image.cpp main.cpp network.cpp preprocess.cpp weights.cpp)
barecuda_add_kernels(resnet PROJECT kernels ENUM Kernels NAMESPACE resnet HEADER resnet_kernels.hpp
                     TIERS_OPTION RESNET_TIERS)
target_link_libraries(resnet PRIVATE barecuda::barecuda barecuda::testing)
target_link_options(resnet PRIVATE LINKER:--gc-sections)
barecuda_own_target(resnet)

find_path(RESNET_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(RESNET_STB_INCLUDE_DIR)
  target_include_directories(resnet SYSTEM PRIVATE ${RESNET_STB_INCLUDE_DIR})
  target_compile_definitions(resnet PRIVATE RESNET_HAS_STB)
endif()

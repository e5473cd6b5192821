cmake_minimum_required(VERSION 3.22)
project(resnet LANGUAGES CXX)

if(NOT TARGET barecuda::barecuda)
  find_package(barecuda REQUIRED)
endif()

add_executable(resnet flags.cpp image.cpp main.cpp network.cpp preprocess.cpp weights.cpp)
target_link_libraries(resnet PRIVATE barecuda::barecuda barecuda::utf8 barecuda::testing)
target_link_options(resnet PRIVATE LINKER:--gc-sections)
if(NOT PROJECT_IS_TOP_LEVEL)  # By itself it takes CLI11 from the system's headers.
  target_link_libraries(resnet PRIVATE barecuda_cli11)
  barecuda_own_target(resnet)
endif()

find_path(RESNET_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
if(RESNET_STB_INCLUDE_DIR)
  target_include_directories(resnet SYSTEM PRIVATE ${RESNET_STB_INCLUDE_DIR})
  target_compile_definitions(resnet PRIVATE RESNET_HAS_STB)
endif()

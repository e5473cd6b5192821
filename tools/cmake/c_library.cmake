# barecuda::c is the C interface: one shared library that holds all of barecuda and its C++ runtime.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/c/*.cpp)
add_library(barecuda_c_objects OBJECT ${sources})
barecuda_own_target(barecuda_c_objects)
target_include_directories(barecuda_c_objects PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(barecuda_c_objects PUBLIC barecuda)

add_library(barecuda_c SHARED)
add_library(barecuda::c ALIAS barecuda_c)
target_link_libraries(barecuda_c PRIVATE barecuda_c_objects)
target_include_directories(barecuda_c INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The ABI only ever grows, so its number stays 1 whatever the release.
set_target_properties(barecuda_c PROPERTIES OUTPUT_NAME barecuda-c EXPORT_NAME c LINKER_LANGUAGE CXX SOVERSION 1)
if(WIN32)
  set_target_properties(barecuda_c PROPERTIES PREFIX "")
  target_link_options(barecuda_c PRIVATE $<$<BOOL:${MINGW}>:-static>)
else()
  set(script ${PROJECT_SOURCE_DIR}/src/c/exports.map)
  set_target_properties(barecuda_c PROPERTIES LINK_DEPENDS ${script})
  target_link_options(barecuda_c PRIVATE LINKER:--version-script=${script} -static-libstdc++ -static-libgcc)
endif()

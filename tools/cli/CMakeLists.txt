# The commands, and what they are made of, are a library so that tests can call into them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../bench/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(barecuda_commands STATIC ${sources})
target_link_libraries(barecuda_commands PUBLIC barecuda PRIVATE barecuda_trials barecuda_cli11 barecuda_zstd ${BARECUDA_ZSTD_LIBRARY})
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
target_compile_definitions(barecuda_commands PRIVATE BARECUDA_INCLUDE_FROM_BIN="${headers}")

add_executable(barecuda_cli main.cpp)
add_executable(barecuda::cli ALIAS barecuda_cli)
set_target_properties(barecuda_cli PROPERTIES OUTPUT_NAME barecuda)
target_link_libraries(barecuda_cli PRIVATE barecuda_commands)

foreach(target barecuda_commands barecuda_cli)
  barecuda_own_target(${target})
  barecuda_use_internals(${target})
endforeach()

barecuda_embed_builtin(barecuda_commands bench)
add_dependencies(barecuda_cli barecuda_testing)  # For --simulate.
include(../bench/shapes.cmake)

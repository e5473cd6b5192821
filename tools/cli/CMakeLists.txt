# The commands, and what they are made of, are a library so that tests can call into them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../toolchain/*.cpp ../bench/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(barecuda_commands STATIC ${sources})
target_link_libraries(barecuda_commands PUBLIC barecuda PRIVATE barecuda_cli11)

add_executable(barecuda_cli main.cpp)
add_executable(barecuda::cli ALIAS barecuda_cli)
set_target_properties(barecuda_cli PROPERTIES OUTPUT_NAME barecuda)
target_link_libraries(barecuda_cli PRIVATE barecuda_commands)

foreach(target barecuda_commands barecuda_cli)
  barecuda_own_target(${target})
  barecuda_use_internals(${target})
endforeach()

if(EXISTS ${PROJECT_SOURCE_DIR}/kernels-embedded/demo/kernels.json)
  barecuda_embed_builtin(barecuda_commands demo)
endif()

# Neither Ninja nor ccache sees a header that __has_include did not find.
file(GLOB headers CONFIGURE_DEPENDS *.hpp)
list(LENGTH headers count)
target_compile_definitions(barecuda_cli PRIVATE BARECUDA_CLI_HEADERS=${count})

add_dependencies(barecuda_cli barecuda_testing)  # For --simulate.
include(../bench/shapes.cmake OPTIONAL)

# Compiles the default shape lists into the CLI, so that an installed copy needs no data file.
function(barecuda_embed_shapes file header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} shapes)
  file(CONFIGURE OUTPUT generated/${header} CONTENT "R\"(@shapes@)\"\n" @ONLY)
endfunction()

barecuda_embed_shapes(${CMAKE_CURRENT_LIST_DIR}/shapes.json default_shapes.inc)
barecuda_embed_shapes(${CMAKE_CURRENT_LIST_DIR}/shapes-ops.json default_op_shapes.inc)
target_include_directories(barecuda_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Compiles the default shape list into the CLI, so that an installed copy needs no data file.
set(shapes ${CMAKE_CURRENT_LIST_DIR}/shapes.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${shapes})
file(READ ${shapes} shapes)
file(CONFIGURE OUTPUT generated/default_shapes.inc CONTENT "R\"(@shapes@)\"\n" @ONLY)
target_include_directories(barecuda_commands PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Each folder that has a kernels.json is embedded; tools/cmake/builtin_kernels.cmake says under which names.
function(barecuda_embed_builtin target name)
  set(images TIERS_OPTION BARECUDA_TIERS)
  if(NOT BARECUDA_EMBED_KERNELS)
    set(images NO_IMAGES TIERS_OPTION BARECUDA_EMBED_KERNELS)
  endif()
  _barecuda_embed_builtin(${target} "${barecuda_SOURCE_DIR}/kernels-embedded/${name}" ${images})
endfunction()

# Gives one program of this build only the modes that BARECUDA_MATH_MODES now names, as find_package would.
function(barecuda_choose_math_modes program)
  barecuda_embed_builtin(${program} gemm)
  barecuda_embed_builtin(${program} conv)
endfunction()

file(GLOB projects CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */kernels.json)
list(TRANSFORM projects REPLACE "/.*" "")
list(REMOVE_ITEM projects bench)  # The CLI's own.
foreach(name IN LISTS projects)
  barecuda_embed_builtin(barecuda ${name})
endforeach()
set(barecuda_kernel_projects ${projects} PARENT_SCOPE)

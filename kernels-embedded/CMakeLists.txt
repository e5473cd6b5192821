# Each folder NAME that has a kernels.json becomes `enum class detail::NameKernels`, declared in
# <barecuda/embedded/NAME.hpp>. `detail::AreasOf<NameKernels>::AREA` links that one area and no other.
function(barecuda_embed_builtin target name)
  set(folder ${barecuda_SOURCE_DIR}/kernels-embedded/${name})
  set(enum "")
  string(REGEX MATCHALL "[a-z0-9]+" words ${name})
  foreach(word IN LISTS words)
    string(SUBSTRING ${word} 0 1 first)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${first} first)
    string(APPEND enum ${first}${rest})
  endforeach()

  set(images TIERS_OPTION BARECUDA_TIERS)
  if(NOT BARECUDA_EMBED_KERNELS)
    set(images NO_IMAGES TIERS_OPTION BARECUDA_EMBED_KERNELS)
  endif()
  barecuda_add_kernels(${target} PROJECT ${folder} ENUM ${enum}Kernels NAMESPACE barecuda::detail
    HEADER barecuda/embedded/${name}.hpp ${images})
endfunction()

file(GLOB projects CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */kernels.json)
list(TRANSFORM projects REPLACE "/.*" "")
list(REMOVE_ITEM projects demo)  # The CLI's own.
foreach(name IN LISTS projects)
  barecuda_embed_builtin(barecuda ${name})
endforeach()

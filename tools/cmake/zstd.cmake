# zstd compresses kernel images. It is always linked statically, so that no program needs libzstd.so.
find_library(BARECUDA_ZSTD_LIBRARY NAMES libzstd.a zstd_static PATHS ${PROJECT_SOURCE_DIR}/build/deps)
if(NOT BARECUDA_ZSTD_LIBRARY)
  message(FATAL_ERROR "libzstd.a was not found; install libzstd-dev, or set BARECUDA_ZSTD_LIBRARY")
endif()
barecuda_header_library(zstd zstd.h libzstd-dev)

# Gives TARGET zstd's decoder, with each FUNCTION under the name barecuda_FUNCTION, so that an installed barecuda
# needs no zstd. On Linux that is one object file, named in OUT, in which every other symbol is local. Windows'
# linkers cannot all make one, so there the whole of zstd's library is installed beside ours.
function(barecuda_link_zstd target out)
  if(WIN32)
    foreach(function IN LISTS ARGN)
      target_compile_definitions(${target} PRIVATE barecuda_${function}=${function})
    endforeach()
    set(installed ${CMAKE_INSTALL_LIBDIR}/${CMAKE_STATIC_LIBRARY_PREFIX}barecuda-zstd${CMAKE_STATIC_LIBRARY_SUFFIX})
    target_link_libraries(${target} PRIVATE
      $<BUILD_INTERFACE:${BARECUDA_ZSTD_LIBRARY}> $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${installed}>)
    return()
  endif()
  set(object ${PROJECT_BINARY_DIR}/zstd_decoder.o)
  set(roots "")
  set(globals "")
  set(renames "")
  foreach(function IN LISTS ARGN)
    list(APPEND roots -u ${function})
    list(APPEND globals --keep-global-symbol ${function})
    list(APPEND renames --redefine-sym ${function}=barecuda_${function})
  endforeach()
  add_custom_command(OUTPUT ${object} DEPENDS ${BARECUDA_ZSTD_LIBRARY} VERBATIM
    COMMAND ${CMAKE_LINKER} -r ${roots} ${BARECUDA_ZSTD_LIBRARY} -o ${object}
    # In one call, GNU's objcopy and LLVM's would take these two steps in different orders.
    COMMAND ${CMAKE_OBJCOPY} ${globals} ${object}
    COMMAND ${CMAKE_OBJCOPY} ${renames} ${object}
    COMMENT "Extracting zstd's decoder")
  target_sources(${target} PRIVATE ${object})
  set(${out} ${object} PARENT_SCOPE)
endfunction()

# zstd compresses kernel images. It is always linked statically, so that no program needs libzstd.so.
find_library(BARECUDA_ZSTD_LIBRARY libzstd.a PATHS ${PROJECT_SOURCE_DIR}/build/deps)
if(NOT BARECUDA_ZSTD_LIBRARY)
  message(FATAL_ERROR "libzstd.a was not found; install libzstd-dev, or set BARECUDA_ZSTD_LIBRARY")
endif()
barecuda_header_library(zstd zstd.h libzstd-dev)

# Makes one object file of zstd's decoder, in which each FUNCTION is named barecuda_FUNCTION and every other
# symbol is local. It becomes a member of libbarecuda.a, so an installed barecuda needs no zstd.
function(barecuda_private_zstd object)
  set(roots "")
  set(renames "")
  foreach(function IN LISTS ARGN)
    list(APPEND roots -u ${function})
    list(APPEND renames --redefine-sym ${function}=barecuda_${function} --keep-global-symbol barecuda_${function})
  endforeach()
  add_custom_command(OUTPUT ${object} DEPENDS ${BARECUDA_ZSTD_LIBRARY} VERBATIM
    COMMAND ${CMAKE_LINKER} -r ${roots} ${BARECUDA_ZSTD_LIBRARY} -o ${object}
    COMMAND ${CMAKE_OBJCOPY} ${renames} ${object}
    COMMENT "Extracting zstd's decoder")
endfunction()

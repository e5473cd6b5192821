set(barecuda_system posix)  # The folder of src/base/os to build.
if(WIN32)
  set(barecuda_system windows)
endif()
set(barecuda_drop_unused LINKER:--gc-sections)
if(MSVC)
  set(barecuda_drop_unused LINKER:/OPT:REF)
endif()

# One translation unit a folder, which compiles several times as fast. tools/lint keeps the names apart.
function(barecuda_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    # Each operation is one short file, so they share a unit.
    string(REGEX REPLACE "/src/ops/[^/]+$" "/src/ops" folder "${folder}")
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "in_${group}")
  endforeach()
endfunction()

# Settings that all of barecuda's own targets share. None of them reaches a consumer.
function(barecuda_own_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /utf-8 /permissive- /Zc:preprocessor /bigobj)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast -Wnon-virtual-dtor
      -ffunction-sections -fdata-sections
      $<$<BOOL:${BARECUDA_WERROR}>:-Werror>)
  endif()
  if(MINGW)
    # A unit can have more than 32768 sections. And no DLL of the compiler's is to be shipped with a program.
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj)
    target_link_options(${target} PRIVATE -static)
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    target_link_libraries(${target} PRIVATE barecuda::utf8)
  endif()
  if(BARECUDA_UNITY OR (BARECUDA_UNITY_PROGRAMS AND NOT target STREQUAL "barecuda"))
    barecuda_group_by_folder(${target})
  endif()
  # g++ 12 sees an impossible overlap in optimised std::string concatenation (GCC bug 105329).
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# Lets a target include the private headers, as "base/fail.hpp", "loader/search.hpp" or "sim/submit.hpp".
function(barecuda_use_internals target)
  target_include_directories(${target} PRIVATE
    ${barecuda_SOURCE_DIR}/src ${barecuda_SOURCE_DIR} ${barecuda_SOURCE_DIR}/tools)
endfunction()

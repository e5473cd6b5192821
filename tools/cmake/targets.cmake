# Settings that all of barecuda's own targets share. None of them reaches a consumer.
function(barecuda_own_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast -Wnon-virtual-dtor
    -ffunction-sections -fdata-sections
    $<$<BOOL:${BARECUDA_WERROR}>:-Werror>)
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

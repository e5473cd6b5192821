# Writes the C++ files of barecuda_add_kernels(). These functions read that function's variables.

# "sm_90a" or "sm90a" as the initialiser of a Target.
function(_barecuda_target_code out name)
  string(REGEX MATCH "([0-9]+)([af]?)$" _ "${name}")
  set(scope portable)
  if(CMAKE_MATCH_2 STREQUAL "a")
    set(scope exact)
  elseif(CMAKE_MATCH_2 STREQUAL "f")
    set(scope family)
  endif()
  set(${out} "{${CMAKE_MATCH_1}, Target::Scope::${scope}}" PARENT_SCOPE)
endfunction()

function(_barecuda_quote out text)
  string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" text "${text}")
  set(${out} "\"${text}\"" PARENT_SCOPE)
endfunction()

# The code that defines SYMBOL as a file's bytes, a NUL, TEXT and a NUL. The assembler includes the file where it
# can. MSVC's cannot, so it gets an array, which takes much longer to compile.
function(_barecuda_define_bytes out symbol path text)
  if(MSVC OR _barecuda_embed_arrays)
    file(READ "${path}" bytes HEX)
    string(HEX "${text}" text)
    string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}00${text}00")
    string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," bytes "${bytes}")
    set(${out} "alignas(16) constexpr char ${symbol}[] = {\n${bytes}};\n" PARENT_SCOPE)
    return()
  endif()
  set(enter ".pushsection .rodata.${symbol}, \"a\", %progbits\n  .hidden ${symbol}")
  set(leave .popsection)
  if(WIN32)
    set(enter ".section .rdata$${symbol}, \"dr\"")
    set(leave .text)
  endif()
  file(SIZE "${path}" size)
  _barecuda_quote(quoted "${path}")
  set(${out} "asm(R\"asm(
  ${enter}
  .globl ${symbol}
  .balign 16
${symbol}:
  .incbin ${quoted}
  .byte 0
  .asciz \"${text}\"
  ${leave}
)asm\");
extern \"C\" BARECUDA_HIDDEN const char ${symbol}[${size} + 1];
" PARENT_SCOPE)
endfunction()

# Appends one image to the caller's `data`, `rows` and `files`. It reads the caller's folder, enum, area and tier.
function(_barecuda_embed_image format image)
  foreach(key file target oldest_driver sha256)
    string(JSON ${key} GET "${image}" ${key})
  endforeach()
  set(path "${folder}/images/${file}")
  set(mark barecuda-image-1)
  set(decompress nullptr)
  set(file_sha256 ${sha256})
  if(file MATCHES "\\.zst$")
    set(mark barecuda-image-2)
    set(decompress decompress_image)
    string(JSON file_sha256 GET "${image}" compressed_sha256)
  endif()
  set(base_code nullptr)
  set(base_target "")
  string(JSON base ERROR_VARIABLE no_base GET "${image}" base)
  if(NOT no_base)
    list(FIND files "${base}" row)
    set(base_code "&area_images[${row}]")
    string(REGEX REPLACE ".*\\.(sm_[^.]+)\\.cubin.*" " \\1" base_target "${base}")
  endif()
  set(actual "")
  if(EXISTS "${path}")
    file(SHA256 "${path}" actual)
  endif()
  if(NOT actual STREQUAL file_sha256)
    message(FATAL_ERROR "${path} is missing, or is not the file in the manifest; "
                        "`barecuda kernels check ${folder}` gives the cause and the cure")
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(SIZE "${path}" size)

  string(MAKE_C_IDENTIFIER "barecuda_${enum}_${file}" symbol)
  _barecuda_target_code(tier_code ${tier})
  _barecuda_target_code(target_code ${target})
  string(REPLACE "." ", " driver_code ${oldest_driver})
  # The text after the bytes is what `barecuda audit` finds, even in a stripped program.
  _barecuda_define_bytes(definition ${symbol} "${path}"
    "${mark} ${enum} ${area} ${tier} ${format} ${target} ${oldest_driver} ${size} ${sha256}${base_target}")
  string(APPEND data "${definition}\n")
  string(APPEND rows "    {Tier{${tier_code}}, ImageFormat::${format}, ${target_code}, {${driver_code}},
     \"${sha256}\",
     ${symbol}, ${symbol} + ${size}, signatures_${tier}, ${decompress}, ${base_code}},\n")
  set(data "${data}" PARENT_SCOPE)
  set(rows "${rows}" PARENT_SCOPE)
  set(files ${files} "${file}" PARENT_SCOPE)
endfunction()

# Writes the source file of one area from the caller's `variant_AREA_TIER` variables. It embeds the tiers in
# `kept`. `area_option` names the option that left the whole area out, or is empty.
function(_barecuda_write_area file area kept area_option)
  foreach(name data rows files tables omitted)
    set(${name} "")
  endforeach()
  foreach(tier IN LISTS tiers_${area})
    if(NOT tier IN_LIST kept)
      _barecuda_target_code(tier_code ${tier})
      string(APPEND omitted "Tier{${tier_code}}, ")
      continue()
    endif()
    set(variant "${variant_${area}_${tier}}")
    string(JSON entries GET "${variant}" entries)
    string(REGEX REPLACE "\"([^\"]*)\" *: *\"([^\"]*)\",?" "\"\\1(\\2)\"" entries "${entries}")
    string(REGEX REPLACE "[{}]" "" entries "${entries}")
    string(APPEND tables "constexpr std::string_view signatures_${tier} = \"\"${entries};\n")

    string(JSON image GET "${variant}" ptx)
    _barecuda_embed_image(ptx "${image}")
    string(JSON cubins GET "${variant}" cubins)
    _barecuda_json_indices(indices "${cubins}")
    foreach(index IN LISTS indices)
      string(JSON image GET "${cubins}" ${index})
      _barecuda_embed_image(cubin "${image}")
    endforeach()
  endforeach()

  set(images "{}")
  if(NOT rows STREQUAL "")
    list(LENGTH files count)
    string(APPEND tables "constexpr EmbeddedImage area_images[${count}] = {\n${rows}};\n")
    set(images area_images)
  endif()
  set(omitted_tiers "{}")
  if(NOT omitted STREQUAL "")
    string(APPEND tables "constexpr Tier area_omits[] = {${omitted}};\n")
    set(omitted_tiers area_omits)
  endif()
  file(CONFIGURE OUTPUT "${file}" @ONLY CONTENT [[
// Generated by barecuda_add_kernels().
#include "@header@"

@data@namespace barecuda::detail {
namespace {
@tables@}  // namespace

constinit const EmbeddedArea AreasOf<@enum_code@>::@area@{
    "@area@", @images@, @omitted_tiers@, "@option@", "@area_option@"};

}  // namespace barecuda::detail
]])
endfunction()

function(_barecuda_write_header file)
  list(JOIN areas ", " names)
  list(LENGTH areas count)
  set(declaration "enum class ${arg_ENUM} { ${names} };")
  if(arg_NAMESPACE)
    set(declaration "namespace ${arg_NAMESPACE} {\n${declaration}\n}")
  endif()
  list(TRANSFORM areas PREPEND "&AreasOf<${enum_code}>::" OUTPUT_VARIABLE addresses)
  list(JOIN addresses ",\n        " addresses)
  file(CONFIGURE OUTPUT "${file}" @ONLY CONTENT [[
// Generated by barecuda_add_kernels().
#pragma once

#include <array>
#include <barecuda/detail/embedded.hpp>

@declaration@

namespace barecuda::detail {

template <class K>
struct AreasOf;

// Each area is in an object file of its own. Hidden, so that two plugins never share one by accident.
template <>
struct BARECUDA_HIDDEN AreasOf<@enum_code@> {
  static const EmbeddedArea @names@;
};

template <>
struct BARECUDA_HIDDEN KernelSet<@enum_code@> {
  static std::span<const EmbeddedArea* const> areas() noexcept {
    static constexpr std::array<const EmbeddedArea*, @count@> all{
        @addresses@};
    return all;
  }
};

}  // namespace barecuda::detail
]])
endfunction()

# barecuda_add_kernels(TARGET PROJECT folder ENUM Name
#                      [NAMESPACE ns] [HEADER name.hpp] [TIERS_OPTION VARIABLE] [NO_IMAGES])
#
# Embeds the images that `barecuda kernels build` made, and generates a header with their enum. It runs no
# program, so it works when cross-compiling. docs/kernels.md has the details.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# The indices of a JSON array, or of an object's members.
function(_barecuda_json_indices out json)
  string(JSON count LENGTH "${json}" ${ARGN})
  set(indices "")
  if(count GREATER 0)
    math(EXPR last "${count} - 1")
    foreach(index RANGE ${last})
      list(APPEND indices ${index})
    endforeach()
  endif()
  set(${out} ${indices} PARENT_SCOPE)
endfunction()

# The areas of a kernels.json, in the forms that `barecuda kernels` takes too. Only their names must survive.
function(_barecuda_project_areas out file)
  # Unlike READ, STRINGS decodes UTF-16. It escapes semicolons, and puts one for each non-ASCII character.
  file(STRINGS "${file}" project NEWLINE_CONSUME)
  string(REPLACE "\\;" ";" project "${project}")
  string(REPLACE "#" "//" project "${project}")
  string(JSON type ERROR_VARIABLE problem TYPE "${project}")
  set(names "")
  if(type STREQUAL "OBJECT")
    set(problem "it names no area")
    _barecuda_json_indices(keys "${project}")
    foreach(key_index IN LISTS keys)
      string(JSON key MEMBER "${project}" ${key_index})
      string(TOLOWER "${key}" folded)
      if(folded STREQUAL "areas")
        _barecuda_json_indices(indices "${project}" ${key})
        foreach(index IN LISTS indices)
          string(JSON name MEMBER "${project}" ${key} ${index})
          list(APPEND names ${name})
        endforeach()
      endif()
    endforeach()
  endif()
  if(names STREQUAL "")
    message(FATAL_ERROR "${file} is not a kernel project (${problem}); `barecuda kernels check` gives the cause")
  endif()
  set(${out} ${names} PARENT_SCOPE)
endfunction()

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

# The tiers that an option names, spelled as in a manifest. Empty for "all".
function(_barecuda_wanted_tiers out option)
  string(TOLOWER "${${option}}" names)
  string(REGEX MATCHALL "[^;, ]+" names "${names}")
  set(tiers "")
  if(NOT "all" IN_LIST names)
    foreach(name IN LISTS names)
      if(NOT name MATCHES "^(sm|compute)?_?([0-9]+)\\.?([0-9][af]?)$")
        message(FATAL_ERROR "${option} holds '${name}', which is not a tier; list some like sm80;sm90a, or say all")
      endif()
      list(APPEND tiers sm${CMAKE_MATCH_2}${CMAKE_MATCH_3})
    endforeach()
  endif()
  set(${out} "${tiers}" PARENT_SCOPE)
endfunction()

# Lists in `stale` the sources of a variant that are not the ones it was built from.
function(_barecuda_check_sources folder variant)
  string(JSON hashes GET "${variant}" hashes)
  _barecuda_json_indices(indices "${hashes}")
  foreach(index IN LISTS indices)
    string(JSON name MEMBER "${hashes}" ${index})
    string(JSON recorded GET "${hashes}" "${name}")
    if(name MATCHES "^<(.*)>$")
      get_property(headers GLOBAL PROPERTY BARECUDA_INCLUDE_DIR)
      set(source "${headers}/${CMAKE_MATCH_1}")
    else()
      cmake_path(ABSOLUTE_PATH name BASE_DIRECTORY "${folder}" NORMALIZE OUTPUT_VARIABLE source)
    endif()
    # A project may ship its images without their sources.
    if(EXISTS "${source}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
      file(SHA256 "${source}" actual)
      if(NOT actual STREQUAL recorded)
        list(APPEND stale "${name}")
      endif()
    endif()
  endforeach()
  set(stale "${stale}" PARENT_SCOPE)
endfunction()

# Appends one image to the caller's `data` and `rows`. It reads the caller's folder, enum, area and tier.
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
  _barecuda_quote(quoted "${path}")
  _barecuda_target_code(tier_code ${tier})
  _barecuda_target_code(target_code ${target})
  string(REPLACE "." ", " driver_code ${oldest_driver})
  # The text after the bytes is what `barecuda audit` finds, even in a stripped program.
  string(APPEND data "asm(R\"asm(
  .pushsection .rodata.${symbol}, \"a\", %progbits
  .globl ${symbol}
  .hidden ${symbol}
  .balign 16
${symbol}:
  .incbin ${quoted}
  .byte 0
  .asciz \"${mark} ${enum} ${area} ${tier} ${format} ${target} ${oldest_driver} ${size} ${sha256}\"
  .popsection
)asm\");
extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[${size} + 1];

")
  string(APPEND rows "    {Tier{${tier_code}}, ImageFormat::${format}, ${target_code}, {${driver_code}},
     \"${sha256}\",
     ${symbol}, ${symbol} + ${size}, signatures_${tier}, ${decompress}},\n")
  set(data "${data}" PARENT_SCOPE)
  set(rows "${rows}" PARENT_SCOPE)
endfunction()

# Writes the source file of one area from the caller's `variant_AREA_TIER` variables.
function(_barecuda_write_area file area)
  set(kept ${tiers_${area}})
  if(wanted AND kept)
    list(JOIN wanted "|" pattern)
    list(FILTER kept INCLUDE REGEX "^(${pattern})$")
    if(NOT kept)
      list(GET tiers_${area} 0 kept)
    endif()
  endif()

  foreach(name data rows tables omitted)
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
    string(APPEND tables "constexpr EmbeddedImage area_images[] = {\n${rows}};\n")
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

constinit const EmbeddedArea AreasOf<@enum_code@>::@area@{"@area@", @images@, @omitted_tiers@, "@option@"};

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
struct __attribute__((visibility("hidden"))) AreasOf<@enum_code@> {
  static const EmbeddedArea @names@;
};

template <>
struct __attribute__((visibility("hidden"))) KernelSet<@enum_code@> {
  static std::span<const EmbeddedArea* const> areas() noexcept {
    static constexpr std::array<const EmbeddedArea*, @count@> all{
        @addresses@};
    return all;
  }
};

}  // namespace barecuda::detail
]])
endfunction()

function(barecuda_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_IMAGES" "PROJECT;ENUM;NAMESPACE;HEADER;TIERS_OPTION" "")
  if(NOT TARGET ${target} OR NOT arg_PROJECT OR NOT "${arg_ENUM}" MATCHES "^[A-Za-z_][A-Za-z0-9_]*$"
     OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage, once the target exists: barecuda_add_kernels(TARGET PROJECT folder ENUM Name "
                        "[NAMESPACE ns] [HEADER name.hpp] [TIERS_OPTION VARIABLE] [NO_IMAGES])")
  endif()
  get_filename_component(folder "${arg_PROJECT}" ABSOLUTE)
  set(project_file "${folder}/kernels.json")
  if(folder MATCHES "\\.json$")
    set(project_file "${folder}")
    cmake_path(GET project_file PARENT_PATH folder)
  endif()

  string(REGEX REPLACE "([a-z0-9])([A-Z])" "\\1_\\2" stem ${arg_ENUM})
  string(TOLOWER ${stem} stem)
  set(header ${stem}.hpp)
  if(arg_HEADER)
    set(header ${arg_HEADER})
  endif()
  string(TOUPPER ${stem}_TIERS option)
  if(arg_TIERS_OPTION)
    set(option ${arg_TIERS_OPTION})
  endif()
  set(enum ${arg_ENUM})
  if(arg_NAMESPACE)
    set(enum ${arg_NAMESPACE}::${arg_ENUM})
  endif()
  set(enum_code ::${enum})

  set(areas "")
  set(wanted "")
  if(arg_NO_IMAGES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${project_file}")
    _barecuda_project_areas(areas "${project_file}")
    foreach(area IN LISTS areas)
      set(tiers_${area} "")
    endforeach()
  else()
    set(${option} all CACHE STRING "The kernel tiers to compile in, such as sm80;sm90a, or all")
    _barecuda_wanted_tiers(wanted ${option})
    set(manifest_file "${folder}/images/manifest.json")
    if(NOT EXISTS "${manifest_file}")
      message(FATAL_ERROR "${manifest_file} does not exist; run `barecuda kernels build ${folder}`")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest_file}")
    file(READ "${manifest_file}" manifest)
    string(JSON format ERROR_VARIABLE ignored GET "${manifest}" format)
    if(NOT format MATCHES "^[12]$")
      message(FATAL_ERROR "${manifest_file} is damaged, or from a newer barecuda; "
                          "run `barecuda kernels build ${folder}`")
    endif()
    set(stale "")
    _barecuda_json_indices(indices "${manifest}" variants)
    foreach(index IN LISTS indices)
      string(JSON variant GET "${manifest}" variants ${index})
      string(JSON area GET "${variant}" area)
      string(JSON tier GET "${variant}" tier)
      if(NOT area IN_LIST areas)
        list(APPEND areas ${area})
        set(tiers_${area} "")
      endif()
      list(APPEND tiers_${area} ${tier})
      set(variant_${area}_${tier} "${variant}")
      _barecuda_check_sources("${folder}" "${variant}")
    endforeach()
    if(NOT stale STREQUAL "")
      list(REMOVE_DUPLICATES stale)
      list(JOIN stale ", " stale)
      message(WARNING "The embedded kernels are older than ${stale}; run `barecuda kernels build ${folder}`")
    endif()
  endif()

  set(output "${CMAKE_CURRENT_BINARY_DIR}/barecuda-kernels/${target}")
  _barecuda_write_header("${output}/${header}")
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${output}>")
  string(MAKE_C_IDENTIFIER ${enum} prefix)
  foreach(area IN LISTS areas)
    set(source "${output}/${prefix}.${area}.cpp")
    _barecuda_write_area("${source}" ${area})
    target_sources(${target} PRIVATE "${source}")
    # Link-time optimisation loses track of symbols that are defined in assembly.
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES
      COMPILE_OPTIONS "-fno-lto;-Wno-overlength-strings" SKIP_UNITY_BUILD_INCLUSION ON SKIP_LINTING ON)
  endforeach()
endfunction()

cmake_policy(POP)

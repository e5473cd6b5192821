# The target `barecuda` is always a static library, since the CLI and the tests reach its hidden symbols.
# With BUILD_SHARED_LIBS, barecuda::barecuda is a shared library made of the same objects.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/loader/*.cpp ${PROJECT_SOURCE_DIR}/src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(base/os/(posix|windows|utf8)|c)/[^/]+$")
file(GLOB system_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/base/os/${barecuda_system}/*.cpp)
add_library(barecuda STATIC ${sources} ${system_sources})
barecuda_link_zstd(barecuda zstd_decoder ZSTD_createDCtx ZSTD_decompress_usingDict ZSTD_freeDCtx
  ZSTD_getErrorName ZSTD_getFrameContentSize ZSTD_isError)
barecuda_use_internals(barecuda)
# Every image is hashed as it is loaded, which without optimisation is most of a debug program's start.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/sha256.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
# These standard headers are almost half of the time that g++ takes over a file of the library.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT BARECUDA_UNITY)
  target_precompile_headers(barecuda PRIVATE <algorithm> <array> <atomic> <charconv> <chrono> <cmath> <condition_variable>
    <filesystem> <functional> <map> <memory> <mutex> <optional> <span> <sstream> <string> <unordered_map> <variant> <vector>)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CONFIGURATION_TYPES)  # For tools/lint, which reads their symbols.
  file(GENERATE OUTPUT barecuda-objects.txt CONTENT "$<JOIN:$<TARGET_OBJECTS:barecuda>,\n>")
endif()
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS BARECUDA_VERSION="${PROJECT_VERSION}")
target_link_libraries(barecuda PRIVATE $<BUILD_INTERFACE:barecuda_json> $<BUILD_INTERFACE:barecuda_zstd>)
# So that a program keeps only the functions that it uses, not whole object files.
target_link_options(barecuda INTERFACE ${barecuda_drop_unused})

# Kernel sources may include these headers. barecuda_add_kernels() and the command both look for them.
set_property(GLOBAL PROPERTY BARECUDA_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/include)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/barecuda ${PROJECT_BINARY_DIR}/include/barecuda SYMBOLIC RESULT no_links)
endif()

set(barecuda_public barecuda)
if(BUILD_SHARED_LIBS AND WIN32)
  message(FATAL_ERROR "On Windows the C++ library is static, since C++ has no stable ABI there; turn BUILD_SHARED_LIBS off")
elseif(BUILD_SHARED_LIBS)
  set(barecuda_public barecuda_shared)
  add_library(barecuda_shared SHARED $<TARGET_OBJECTS:barecuda> ${zstd_decoder})
  # Until 1.0, each minor release may change the ABI.
  set_target_properties(barecuda_shared PROPERTIES
    OUTPUT_NAME barecuda
    EXPORT_NAME barecuda
    LINKER_LANGUAGE CXX
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_link_options(barecuda_shared PRIVATE LINKER:--gc-sections)
  target_compile_definitions(barecuda_shared INTERFACE BARECUDA_SHARED)
  target_compile_definitions(barecuda PUBLIC BARECUDA_SHARED)
  set_target_properties(barecuda PROPERTIES OUTPUT_NAME barecuda-internal)
endif()
add_library(barecuda::barecuda ALIAS ${barecuda_public})

foreach(target barecuda barecuda_shared)
  if(TARGET ${target})
    barecuda_own_target(${target})
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${target} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
  endif()
endforeach()

# barecuda::utf8 makes a Windows program's arguments, file names and console output UTF-8, as they are on Linux.
if(WIN32)
  enable_language(RC)
  set(folder ${PROJECT_SOURCE_DIR}/src/base/os/utf8)
  add_library(barecuda_utf8 OBJECT ${folder}/console.cpp ${folder}/manifest.rc)
  target_compile_features(barecuda_utf8 PRIVATE cxx_std_20)
  target_include_directories(barecuda_utf8 PRIVATE ${folder} ${PROJECT_SOURCE_DIR}/src)
  target_link_options(barecuda_utf8 INTERFACE $<$<BOOL:${MSVC}>:/MANIFEST:NO>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12.3)
    target_sources(barecuda_utf8 PRIVATE ${folder}/narrow_paths.cpp)
    target_link_options(barecuda_utf8 INTERFACE LINKER:--wrap=mbrtowc)
  endif()
else()
  add_library(barecuda_utf8 INTERFACE)
endif()
add_library(barecuda::utf8 ALIAS barecuda_utf8)

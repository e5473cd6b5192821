# The target `barecuda` is always a static library, since the CLI and the tests reach its hidden symbols.
# With BUILD_SHARED_LIBS, barecuda::barecuda is a shared library made of the same objects.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/loader/*.cpp ${PROJECT_SOURCE_DIR}/src/*.cpp)
set(zstd_decoder ${PROJECT_BINARY_DIR}/zstd_decoder.o)
barecuda_private_zstd(${zstd_decoder} ZSTD_decompress ZSTD_getErrorName ZSTD_getFrameContentSize ZSTD_isError)
add_library(barecuda STATIC ${sources} ${zstd_decoder})
barecuda_use_internals(barecuda)
# Every image is hashed as it is loaded, which without optimisation is most of a debug program's start.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/sha256.cpp PROPERTIES COMPILE_OPTIONS -O2)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CONFIGURATION_TYPES)  # For tools/lint, which reads their symbols.
  file(GENERATE OUTPUT barecuda-objects.txt CONTENT "$<JOIN:$<TARGET_OBJECTS:barecuda>,\n>")
endif()
target_compile_definitions(barecuda PRIVATE BARECUDA_VERSION="${PROJECT_VERSION}")
target_link_libraries(barecuda PRIVATE $<BUILD_INTERFACE:barecuda_json> $<BUILD_INTERFACE:barecuda_zstd>)
# So that a program keeps only the functions that it uses, not whole object files.
target_link_options(barecuda INTERFACE LINKER:--gc-sections)

# Kernel sources may include these headers. barecuda_add_kernels() and the command both look for them.
set_property(GLOBAL PROPERTY BARECUDA_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/include)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/barecuda ${PROJECT_BINARY_DIR}/include/barecuda SYMBOLIC)
endif()

set(barecuda_public barecuda)
if(BUILD_SHARED_LIBS)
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

# Every load of a module hashes its image, which without optimisation takes most of the time of many tests.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/base/sha256.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Dev>:-O2>)

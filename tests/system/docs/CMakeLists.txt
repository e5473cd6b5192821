# Compiles every plain ```cpp block of the manual. A block with an #include stands alone; any other becomes a
# function body, which may use the names in prelude.hpp.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

set(code "#include \"prelude.hpp\"\n")
set(count 0)
foreach(page IN LISTS pages)
  file(READ ${page} text)
  cmake_path(GET page FILENAME name)
  while(text MATCHES "```cpp\n([^\n]*\n([^`\n][^\n]*\n|\n)*)```(.*)")
    set(block "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_3}")
    math(EXPR count "${count} + 1")
    if(block MATCHES "#include")
      string(APPEND code "#line 1 \"${name}, block ${count}\"\n${block}")
    else()
      string(APPEND code "namespace manual {\nvoid block_${count}() {\n#line 1 \"${name}, block ${count}\"\n${block}}\n}\n")
    endif()
  endwhile()
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/blocks.new "${code}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/blocks.new ${CMAKE_CURRENT_BINARY_DIR}/blocks.cpp ONLY_IF_DIFFERENT)

add_library(manual_code OBJECT ${CMAKE_CURRENT_BINARY_DIR}/blocks.cpp any_integer.cpp)
barecuda_own_target(manual_code)
target_include_directories(manual_code PRIVATE .)
target_link_libraries(manual_code PRIVATE barecuda::barecuda)
target_compile_options(manual_code PRIVATE -O0)
# A block declares what it shows, whether or not the prelude has that name or anything uses it.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/blocks.cpp PROPERTIES COMPILE_OPTIONS "-Wno-shadow;-Wno-unused")

# The program of a page, exactly as the page shows it.
function(add_program_of_page target PAGE library)
  set(FOLDER ${CMAKE_CURRENT_BINARY_DIR}/${target})
  include(${CMAKE_CURRENT_SOURCE_DIR}/tutorial.cmake)
  add_executable(${target} ${FOLDER}/main.cpp)
  barecuda_own_target(${target})
  target_link_libraries(${target} PRIVATE ${library})
  target_compile_options(${target} PRIVATE -O0)
endfunction()

add_program_of_page(readme_app README.md barecuda::barecuda)
add_program_of_page(story docs/tutorial.md barecuda::barecuda)
# This page shows the minimal example's kernel project, so that example's images serve it.
add_program_of_page(saxpy_tutorial docs/first-program.md minimal_kernels)

barecuda_test(tutorial GPU)
set_property(TARGET test_tutorial PROPERTY SOURCES tutorial_test.cpp)
add_dependencies(test_tutorial readme_app story saxpy_tutorial)

cmake_minimum_required(VERSION 3.22)
project(chat LANGUAGES CXX)

set(BARECUDA_MATH_MODES fp16)  # The kernels of the other precisions are left out.
if(NOT TARGET barecuda::barecuda)
  find_package(barecuda REQUIRED)
endif()

# The model needs nothing but barecuda.
add_library(chat_model STATIC generator.cpp model.cpp weights.cpp)
target_link_libraries(chat_model PUBLIC barecuda::barecuda barecuda::testing)
add_executable(chat-bench bench/main.cpp)
target_link_libraries(chat-bench PRIVATE chat_model)
set(targets chat_model chat-bench)

# The static libraries come first, so that the program is one file.
find_path(PCRE2_INCLUDE_DIR pcre2.h)
find_library(PCRE2_LIBRARY NAMES libpcre2-8.a pcre2-8)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY NAMES libutf8proc.a utf8proc)
if(PCRE2_INCLUDE_DIR AND PCRE2_LIBRARY AND UTF8PROC_INCLUDE_DIR AND UTF8PROC_LIBRARY)
  add_library(chat_text STATIC
    checkpoint.cpp conversation.cpp folder_checkpoint.cpp gguf_checkpoint.cpp text.cpp tokenizer.cpp)
  target_include_directories(chat_text SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
  target_link_libraries(chat_text PUBLIC chat_model PRIVATE ${PCRE2_LIBRARY} ${UTF8PROC_LIBRARY})
  foreach(name PCRE2 UTF8PROC)
    if(${name}_LIBRARY MATCHES "\\.a$")  # Otherwise their headers expect a DLL on Windows.
      target_compile_definitions(chat_text PRIVATE ${name}_STATIC)
    endif()
  endforeach()
  add_executable(chat main.cpp)
  add_executable(chat-inspect inspect/main.cpp)
  target_link_libraries(chat PRIVATE chat_text barecuda::utf8)
  target_link_libraries(chat-inspect PRIVATE chat_text)
  list(APPEND targets chat_text chat chat-inspect)
elseif(PROJECT_IS_TOP_LEVEL)
  message(FATAL_ERROR "chat needs PCRE2 and utf8proc (libpcre2-dev and libutf8proc-dev)")
else()
  message(WARNING "The chat example is left out, since PCRE2 or utf8proc was not found")
endif()

if(NOT PROJECT_IS_TOP_LEVEL)  # By itself it takes CLI11 and nlohmann/json from the system's headers.
  foreach(target IN LISTS targets)
    target_link_libraries(${target} PRIVATE barecuda_cli11 barecuda_json)
    barecuda_own_target(${target})
  endforeach()
  if(TARGET chat)
    barecuda_choose_math_modes(chat)
  endif()
endif()

add_executable(embed
  config.cpp flags.cpp lines.cpp main.cpp model.cpp tokenizer.cpp unicode.cpp worker.cpp)
barecuda_add_kernels(embed PROJECT kernels ENUM Kernels NAMESPACE embed HEADER embed_kernels.hpp
                     TIERS_OPTION EMBED_TIERS)
target_link_libraries(embed PRIVATE barecuda::barecuda barecuda::testing barecuda_json)
barecuda_own_target(embed)

# Seeded calls of every operation with their FP64 answers, for the tests and for `barecuda doctor --self-test`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(barecuda_trials STATIC ${sources})
barecuda_own_target(barecuda_trials)
barecuda_use_internals(barecuda_trials)
target_link_libraries(barecuda_trials PUBLIC barecuda)
# The references are too slow without optimisation, and the long loops of these three gain from all of it.
target_compile_options(barecuda_trials PRIVATE $<$<CONFIG:Dev,Debug>:-O1>)
set_source_files_properties(attention_reference.cpp oracle.cpp quantized_reference.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_UNITY_BUILD_INCLUSION ON)

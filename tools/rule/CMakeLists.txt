# For work on the built-in engine: time its configurations, and fit its rule to those times. Not installed.
foreach(tool sweep fit)
  add_executable(rule_${tool} ${tool}_main.cpp case.cpp)
  barecuda_own_target(rule_${tool})
  barecuda_use_internals(rule_${tool})
  target_link_libraries(rule_${tool} PRIVATE barecuda_commands barecuda::testing)
endforeach()
target_sources(rule_fit PRIVATE cost_names.cpp)

# One folder a release. Its programs see only what an install gives a consumer; README.md has the rules.
foreach(release 0.1 0.2)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${release})
  string(MAKE_C_IDENTIFIER test_compat_${release} program)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${program} ${sources})
  barecuda_own_target(${program})
  target_compile_options(${program} PRIVATE -O0)
  target_compile_definitions(${program} PRIVATE
    DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS RELEASE_FOLDER="${folder}")
  target_link_libraries(${program} PRIVATE barecuda::barecuda barecuda::testing barecuda_doctest)
  add_dependencies(${program} barecuda_cli)
  include(${folder}/embed.cmake)

  add_test(NAME compat.${release}.api COMMAND ${program})
  add_test(NAME compat.${release}.cli COMMAND ${CMAKE_COMMAND}
    -DBARECUDA=$<TARGET_FILE:barecuda_cli> -DSIMULATOR=$<TARGET_FILE:barecuda_sim_driver>
    -DPROGRAM=$<TARGET_FILE:${program}> -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${release} -P ${folder}/cli.cmake)
  add_test(NAME compat.${release}.unedited COMMAND sha256sum --check --quiet --strict ../${release}.sha256
    WORKING_DIRECTORY ${folder})
endforeach()

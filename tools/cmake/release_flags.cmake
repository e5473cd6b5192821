# The default flags of a Release build. -O3 would only make the host code larger, and slower to compile.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE_INIT "${CMAKE_CXX_FLAGS_RELEASE_INIT}")

# Writes out the files that docs/tutorial.md shows, each from the blocks that bear its name.
# usage: cmake -DFOLDER=... -P tutorial.cmake
file(READ ${CMAKE_CURRENT_LIST_DIR}/../../../docs/tutorial.md page)
foreach(name CMakeLists.txt main.cpp)
  set(text "${page}")
  set(content "")
  while(text MATCHES "```[a-z]+ ${name}\n([^\n]*\n([^`\n][^\n]*\n|\n)*)```(.*)")
    string(APPEND content "${CMAKE_MATCH_1}\n")
    set(text "${CMAKE_MATCH_3}")
  endwhile()
  file(WRITE ${FOLDER}/${name}.new "${content}")
  file(COPY_FILE ${FOLDER}/${name}.new ${FOLDER}/${name} ONLY_IF_DIFFERENT)
endforeach()

# The commands, flags and JSON keys that this release added.
# usage: cmake -DBARECUDA=COMMAND -DPROGRAM=BINARY -DWORK=FOLDER -P cli.cmake
cmake_minimum_required(VERSION 3.22)
file(REMOVE_RECURSE ${WORK})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/kernels ${CMAKE_CURRENT_LIST_DIR}/files/ DESTINATION ${WORK} NO_SOURCE_PERMISSIONS)

# exits(STATUS ARGUMENTS...) runs the command, and leaves its standard output in `report`.
function(exits expected)
  execute_process(COMMAND ${BARECUDA} ${ARGN} WORKING_DIRECTORY ${WORK}
    RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE errors)
  if(NOT status STREQUAL expected)
    message(FATAL_ERROR "barecuda ${ARGN}: exit ${status}, not ${expected}\n${report}${errors}")
  endif()
  set(report "${report}" PARENT_SCOPE)
endfunction()

# has(PLACE KEY...) fails unless an object of the report has those keys. PLACE is like "rows;0", or "" for the whole.
function(has place)
  foreach(key IN LISTS ARGN)
    string(JSON _ TYPE "${report}" ${place} ${key})
  endforeach()
endfunction()

exits(0 doctor --simulate --profile profile.json --json)
has("devices;0" uuid pci_address)
exits(0 doctor --self-test --simulate --check softmax --tier sm75 sm80 --timeout 600 --jobs 1 --json)
has("" format barecuda passed seconds)
has(driver provider release cuda)
has(device name capability sm_count memory_bytes)
has("checks;1" check tier trials result reason error limit)
has("checks;1;images;0" area image sha256)
exits(0 doctor --self-test --simulate --check softmax --tier sm75 --in-process)
exits(2 doctor --self-test --simulate --check nonsense)
exits(3 doctor --self-test --driver ${WORK}/absent.so)

exits(0 audit ${PROGRAM} --json)
has("" system)
has("areas;0;images;0" compressed)

exits(0 kernels check kernels)
exits(0 kernels inspect kernels/images/scale.sm80.ptx.zst --json)
has("entries;0" name)
exits(0 kernels build kernels --area scale --tier sm80 --target sm_86 --compilers ${WORK})
exits(1 kernels build kernels --area scale --ptx-only --force --compilers ${WORK})

foreach(suite "attention;--mode;fp16;bf16" "norm;--mode;layer;rms" "softmax;--mode;fp16" "lstm;--mode;fp32;fp16"
              "quantized;--mode;q4_0;q4_k;q6_k;q8_0;fp8" "gemm;--mode;fp16;--activation;gelu_tanh")
  exits(0 bench ${suite} --shapes shapes.json --simulate --json)
  has("rows;0" suite case mode ours_us peer_us error peer_error)
endforeach()
exits(0 bench load --simulate --json)
has("rows;0" suite case mode ours_us peer_us)

#include <barecuda/raw/cudnn.hpp>

#include <cstdlib>

#include "support/abi.hpp"
#include "support/check.hpp"

#if __has_include(<cudnn_graph.h>)
#include <cudnn_graph.h>

TEST_CASE("cuDNN's functions and constants are its header's") {
  using namespace barecuda::raw;
  int compared = 0;
  BARECUDA_CUDNN_FUNCTIONS(ABI_FUNCTION)
  BARECUDA_CUDNN_STATUSES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_DATA_TYPES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_CONVOLUTION_MODES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_POINTWISE_MODES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_HEURISTIC_MODES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_NUMERICAL_NOTES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_BEHAVIOR_NOTES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_KINDS(ABI_ENUMERATOR)
  BARECUDA_CUDNN_TYPES(ABI_ENUMERATOR)
  BARECUDA_CUDNN_ATTRIBUTES(ABI_ENUMERATOR)
  CHECK_GT(compared, 100);
  CHECK_EQ(sizeof(dnn::Knob), sizeof(cudnnBackendKnobType_t));
}
#else
TEST_CASE("cuDNN's functions and constants are its header's") {
  REQUIRE_MESSAGE(std::getenv("CI") == nullptr, "CI must check the ABI");
  barecuda::test::skip("cudnn_graph.h was not found");
}
#endif

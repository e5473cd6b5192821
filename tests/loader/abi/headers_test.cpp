#include <barecuda/barecuda.hpp>
#include <barecuda/raw/driver.hpp>

#include <cuda.h>

#include "support/check.hpp"

TEST_CASE("a native stream is a CUstream, and cuda.h's macros leave the table's names alone") {
  CHECK(std::is_same_v<barecuda::NativeStream, CUstream>);
  CHECK_EQ(std::string_view(barecuda::raw::Driver().event_elapsed_time.name), "cuEventElapsedTime");
}

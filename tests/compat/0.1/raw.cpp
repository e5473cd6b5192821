// Calls through the raw tables, and lent library handles.

#include <barecuda/raw/cublas.hpp>
#include <barecuda/raw/cublas_lt.hpp>
#include <barecuda/raw/cudnn.hpp>
#include <barecuda/raw/driver.hpp>

#include "machine.hpp"

namespace raw = bc::raw;

TEST_CASE_FIXTURE(Machine, "the driver's table") {
  const raw::Driver& driver = raw::driver(gpu);
  const Tensor x = upload({1});
  gpu.stream().enqueue({bc::writes(x)}, [&](bc::NativeStream native) {
    raw::Context current = nullptr;
    CHECK((driver.ctx_get_current(&current) == raw::Result::success && current == raw::context(gpu)));
    CHECK(driver.memset_d32_async(reinterpret_cast<raw::Address>(x.data()), 0x40000000, 1, native) ==
          raw::Result::success);
  });
  CHECK(x.download(gpu) == Floats{2});
}

TEST_CASE_FIXTURE(Machine, "the libraries' tables and handles") {
  using namespace raw::blas;
  const Tensor x = upload({3});
  const Tensor y = upload({0});
  const bc::LibraryHandle handle = bc::LibraryHandle::borrow(gpu, bc::Library::cublas);
  const raw::Cublas& cublas = raw::cublas(gpu);
  gpu.stream().enqueue({bc::reads(x), bc::writes(y)}, [&](bc::NativeStream native) {
    const float one = 1;
    handle.bind(native);
    CHECK(cublas.sgemm(handle.get<Handle>(), Transpose::no, Transpose::no, 1, 1, 1, &one, x.data(), 1,
                       x.data(), 1, &one, y.data(), 1) == Status::success);
  });
  CHECK(y.download(gpu) == Floats{9});

  int major = 0;
  raw::cublas_lt(gpu).get_property(0, &major);
  CHECK_EQ(major, gpu.prepare(bc::Library::cublas_lt).version.major);
  raw::cudnn(gpu).get_property(0, &major);
  CHECK_EQ(major, gpu.prepare(bc::Library::cudnn).version.major);
}

TEST_CASE("pooled handles outlive the Gpu until they are released") {
  CHECK(bc::LibraryHandle::borrow(Machine().gpu, bc::Library::cudnn).get<raw::dnn::Handle>() != nullptr);
  CHECK_EQ(bc::release_library_handles(), 1);
}

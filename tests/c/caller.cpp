#include "c/caller.hpp"

namespace barecuda::test {

void expect_status(barecuda_status status, barecuda_status expected, std::string_view phrase) {
  const std::string message = status == BARECUDA_OK ? "" : barecuda_last_message();
  CAPTURE(message);
  REQUIRE_EQ(status, expected);
  CHECK_NE(message.find(phrase), std::string::npos);
}

const void* handle_other_than(const void* handle) {
  static const auto kept = [] {
    std::pair<barecuda_profile*, barecuda_store*> handles;
    REQUIRE_EQ(barecuda_profile_create(BARECUDA_PROFILE_STRICT, &handles.first), BARECUDA_OK);
    REQUIRE_EQ(barecuda_store_in_memory(&handles.second), BARECUDA_OK);
    return handles;
  }();
  std::size_t records = 0;
  if (barecuda_store_count(static_cast<const barecuda_store*>(handle), &records) == BARECUDA_OK)
    return kept.first;
  return kept.second;
}

Caller::Caller() {
  options.driver_path = driver.c_str();
  gpu = make(barecuda_gpu_open, 0, make(barecuda_profile_create, BARECUDA_PROFILE_DRIVER_ONLY),
             nullable(&options));
  stream = make(barecuda_gpu_stream, gpu);
}

// In the order of their making, so each outlives what it was made from.
Caller::~Caller() {
  for (void* handle : handles_) CHECK_EQ(barecuda_release(handle), BARECUDA_OK);
}

SharedTensor Caller::empty(DType type, const Shape& shape) {
  const SharedTensor made{make(barecuda_tensor_create, stream, type, shape.extents().data(), shape.rank())};
  (*made).reinterpret(DType::u8).fill(cpp(), std::array{std::byte{0}});
  return made;
}

SharedTensor Caller::random(const Shape& shape, DType type) {
  const SharedTensor made = empty(type, shape);
  ops::random_uniform(cpp(), *made, {.low = -1, .seed = handles_.size()});
  return made;
}

void Caller::same(const SharedTensor& out, detail::FunctionRef<void()> through_c,
                  detail::FunctionRef<void()> through_cpp) const {
  const auto before = values<std::byte>(out);
  through_c();
  const auto after = values<std::byte>(out);
  CHECK(after != before);
  (*out).copy_from(cpp(), before);
  through_cpp();
  CHECK(values<std::byte>(out) == after);
}

}  // namespace barecuda::test

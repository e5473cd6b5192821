#include <array>

#include "c/caller.hpp"
#include "support/paths.hpp"

using namespace barecuda;
using namespace barecuda::test;

namespace {

/// Little-endian numbers and counted strings, as both formats hold them.
struct FileBytes {
  std::string text;
  template <class T>
  FileBytes& operator<<(T value) {
    if constexpr (std::is_pointer_v<T>) {
      *this << std::uint64_t{std::string_view(value).size()};
      text += value;
    } else {
      text.append(reinterpret_cast<const char*>(&value), sizeof(value));
    }
    return *this;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Caller, "a safetensors file is listed, converted and loaded") {
  const TempDir folder;
  FileBytes file;
  file << R"({"__metadata__":{"format":"pt"},"w":{"dtype":"F16","shape":[2],"data_offsets":[0,4]}})"
       << Half(1.5F) << Half(-2.F);
  const std::string path = c::utf8_of(folder.write("w.safetensors", file.text));
  const auto* weights = make(barecuda_weights_open_safetensors, path.c_str());
  std::size_t count = 0;
  auto stored = sized<barecuda_stored_tensor>();
  call(barecuda_weights_count, weights, &count);
  call(barecuda_weights_at, weights, 0, &stored);
  CHECK((count == 1 && stored.dtype == BARECUDA_F16 && stored.bytes == 4 && stored.rank == 1 &&
         stored.shape[0] == 2));
  const SharedTensor view = empty(DType::f32, {2});
  expect_status(barecuda_weights_load(stream, weights, &stored.name, &view.handle, 1, 0),
                BARECUDA_INVALID_ARGUMENT);
  call(barecuda_weights_load, stream, weights, &stored.name, &view.handle, 1, 1);
  CHECK_EQ(values(view), std::vector{1.5F, -2.F});
  expect_status(barecuda_weights_find(weights, "absent", &stored), BARECUDA_MISSING_ENTRY, "absent");

  const char* text = nullptr;
  call(barecuda_value_text, make(barecuda_weights_value, weights, +"format"), 0, &text, &count);
  CHECK_EQ(std::string_view(text, count), "pt");
  barecuda_weights* other = nullptr;
  expect_status(barecuda_weights_open_gguf(path.c_str(), &other), BARECUDA_INVALID_FILE, "w.safetensors");

  (void)folder.write("model.safetensors.index.json", R"({"weight_map": {"w": "w.safetensors"}})");
  const std::string checkpoint = c::utf8_of(folder.path());
  call(barecuda_weights_count, make(barecuda_weights_open_safetensors, checkpoint.c_str()), &count);
  CHECK_EQ(count, 1);
}

TEST_CASE_FIXTURE(Caller, "a GGUF file gives its metadata and a quantised matrix") {
  const TempDir folder;
  FileBytes file{"GGUF"};
  file << 3 << std::uint64_t{1} << std::uint64_t{1};
  file << "sizes" << 9 << 5 << std::uint64_t{2} << 7 << -8;                            // An array of two i32.
  file << "w" << 2 << std::uint64_t{32} << std::uint64_t{1} << 8 << std::uint64_t{0};  // One block of Q8_0.
  file.text.resize((file.text.size() + 31) / 32 * 32);
  (file << Half(0.5F)).text.append(32, 6);
  const auto* weights =
      make(barecuda_weights_open_gguf, c::utf8_of(folder.write("w.gguf", file.text)).c_str());
  auto stored = sized<barecuda_stored_tensor>();
  call(barecuda_weights_find, weights, +"w", &stored);
  CHECK_EQ(std::string(stored.type_name), "Q8_0");
  const SharedTensor dense = empty(DType::f32, {1, 32});
  call(barecuda_dequantize, stream, make(barecuda_weights_load_quantized, stream, weights, +"w"), dense);
  CHECK_EQ(values(dense), std::vector(32, 3.F));

  const auto* sizes = make(barecuda_weights_value, weights, +"sizes");
  std::size_t count = 0;
  std::int64_t integer = 0;
  double number = 0;
  const char* text = nullptr;
  call(barecuda_value_count, sizes, &count);
  call(barecuda_value_integer, sizes, 1, &integer);
  call(barecuda_value_number, sizes, 0, &number);
  CHECK((count == 2 && integer == -8 && number == 7));
  expect_status(barecuda_value_text(sizes, 0, &text, &count), BARECUDA_INVALID_FILE, "sizes");
  expect_status(barecuda_value_number(sizes, 2, &number), BARECUDA_INVALID_ARGUMENT, "index");
}

TEST_CASE_FIXTURE(Caller, "a damaged tuning store opens empty, and says why") {
  const TempDir folder;
  call(barecuda_store_check,
       make(barecuda_store_open, nullable(c::utf8_of(folder.path() / "new.json").c_str())));
  const auto* damaged =
      make(barecuda_store_open, nullable(c::utf8_of(folder.write("cut.json", "{")).c_str()));
  expect_status(barecuda_store_check(damaged), BARECUDA_INVALID_FILE, "cut.json");
}

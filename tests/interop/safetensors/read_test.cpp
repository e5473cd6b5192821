#include <cmath>
#include <limits>
#include <random>

#include "interop/safetensors/weights_file.hpp"
#include "support/check.hpp"

using namespace barecuda;
using test::bytes_of;
using test::one_tensor;
using test::open_content;
using test::weights_content;

namespace {

constexpr std::string_view mixed_header = R"({
  "odd": {"dtype": "U8", "shape": [3], "data_offsets": [0, 3]},
  "layer.weight": {"dtype": "F32", "shape": [2, 1], "data_offsets": [3, 11]},
  "empty": {"dtype": "F16", "shape": [2, 0, 3], "data_offsets": [11, 11]},
  "scalar": {"dtype": "I64", "shape": [], "data_offsets": [11, 19]},
  "fp8": {"dtype": "F8_E8M0", "shape": [2], "data_offsets": [19, 21]}})";

std::string mixed_content(std::size_t padding = 0) {
  return weights_content(std::string(mixed_header).append(padding, ' '),
                         "\1\2\3" + bytes_of<float>({1.5F, -2}) + bytes_of<std::int64_t>({-7}) + "ab");
}

Safetensors open_header(std::string_view header, std::size_t data_bytes = 0) {
  return open_content(weights_content(header, std::string(data_bytes, '\0')));
}

}  // namespace

TEST_CASE("scalars, empty and misaligned tensors read rightly after a header of any length") {
  for (std::size_t padding = 0; padding < 8; ++padding) {
    const Safetensors file = open_content(mixed_content(padding));
    CHECK_EQ(file.tensors().size(), 5);
    CHECK_EQ(file.tensors()[0].name, "empty");
    CHECK(file.read<std::uint8_t>("odd") == std::vector<std::uint8_t>{1, 2, 3});
    CHECK(file.read<float>("layer.weight") == std::vector<float>{1.5F, -2});
    CHECK(file.info("layer.weight").shape == Shape{2, 1});
    CHECK(file.read<std::int64_t>("scalar") == std::vector<std::int64_t>{-7});
    CHECK_EQ(file.info("scalar").shape.rank(), 0);
    CHECK(file.read<float>("empty", Convert::floats).empty());
  }
}

TEST_CASE("metadata may be absent, null, empty or filled") {
  for (const char* header : {"{}", R"({"__metadata__":null})", R"({"__metadata__":{}})"}) {
    CHECK(open_header(header).metadata().empty());
    CHECK(open_header(header).tensors().empty());
  }
  CHECK_EQ(open_header(R"({"__metadata__":{"format":"pt"}})").metadata().at("format"), "pt");
}

TEST_CASE("an unknown dtype fails only its tensor") {
  const Safetensors file = open_content(mixed_content());
  CHECK_REFUSED(file.read<std::uint8_t>("fp8"), unsupported, "fp8", "F8_E8M0", "bytes()");
  CHECK_EQ(file.bytes("fp8")[1], std::byte{'b'});
}

TEST_CASE("a missing name is refused with the likely one") {
  const Safetensors file = open_content(mixed_content());
  CHECK_FALSE(file.contains("layer"));
  CHECK(file.contains("layer.weight"));
  CHECK_REFUSED(file.info("layer.wieght"), missing_entry, "model.safetensors", "did you mean 'layer.weight'");
  CHECK_REFUSED(file.info("module.layer.weight"), missing_entry, "did you mean 'layer.weight'");
  CHECK_REFUSED(open_header("{}").bytes("w"), missing_entry, "no tensors");
}

TEST_CASE("types convert only when asked, and never overflow") {
  const Safetensors file = one_tensor<float>("F32", {3}, {1 + 0x1p-11F, 1 + 0x3p-11F, 70000});
  CHECK_REFUSED(file.read<Half>("w"), invalid_argument, "is f32, not f16", "Convert::floats");
  CHECK_REFUSED(file.read<int>("w", Convert::floats), invalid_argument, "is f32, not i32");
  CHECK_REFUSED(file.read<Half>("w", Convert::floats), invalid_argument, "element 2", "70000",
                "overflows f16");
  CHECK_EQ(static_cast<float>(file.read<BFloat16>("w", Convert::floats)[2]), 70144);

  constexpr float infinity = std::numeric_limits<float>::infinity();
  const auto halves = one_tensor<float>("F32", {4}, {1 + 0x1p-11F, 1 + 0x3p-11F, -infinity, std::nanf("")})
                          .read<Half>("w", Convert::floats);
  CHECK_EQ(static_cast<float>(halves[0]), 1);
  CHECK_EQ(static_cast<float>(halves[1]), 1 + 0x1p-9F);
  CHECK_EQ(static_cast<float>(halves[2]), -infinity);
  CHECK(std::isnan(static_cast<float>(halves[3])));
}

TEST_CASE("every finite FP16 value survives widening and narrowing") {
  std::vector<std::uint16_t> bits;
  for (unsigned value = 0; value < 0x10000; ++value) {
    if ((value & 0x7c00U) != 0x7c00U) bits.push_back(static_cast<std::uint16_t>(value));
  }
  const auto wide = one_tensor("F16", {bits.size()}, bits).read<float>("w", Convert::floats);
  CHECK(bytes_of(one_tensor("F32", {bits.size()}, wide).read<Half>("w", Convert::floats)) == bytes_of(bits));
}

TEST_CASE("a bad header is refused with its cause") {
  CHECK_REFUSED(one_tensor<float>("F32", {3}, {1, 2}), invalid_file, "at w", "8 bytes", "disagrees", "[3]");
  CHECK_REFUSED(open_header(R"({"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},
                               "w":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}})",
                            2),
                invalid_file, "duplicate", "\"w\"");
  CHECK_REFUSED(open_header(R"({"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},
                               "b":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}})",
                            2),
                invalid_file, "\"b\" overlaps");
  CHECK_REFUSED(open_header(R"({"w":{"dtype":"U8","shape":[1],"data_offsets":[1,2]}})", 2), invalid_file,
                "gap");
  CHECK_REFUSED(open_header(R"({"w":{"dtype":"U8","shape":[1],"data_offsets":[1,0]}})"), invalid_file,
                "data_offsets[1]");
  CHECK_REFUSED(open_header(R"({"w":{"dtype":"U8","shape":[1],"data_offsets":[1]}})"), invalid_file,
                "start and an end");
  CHECK_REFUSED(open_header(R"({"w":{"dtype":"U8","shape":[4294967296,4294967296],"data_offsets":[0,0]}})"),
                invalid_file, "overflows");
  CHECK_REFUSED(open_header("{}", 3), invalid_file, "3 bytes after");
}

TEST_CASE("FP8 tensors have their own types") {
  CHECK(one_tensor("F8_E4M3", {1}, std::vector<std::uint8_t>{0x7e}).read<Float8E4M3>("w")[0] ==
        Float8E4M3(448));
  CHECK(one_tensor("F8_E5M2", {1}, std::vector<std::uint8_t>{0xbc}).read<Float8E5M2>("w")[0] ==
        Float8E5M2(-1));
}

TEST_CASE("the size of a type that has no DType is checked too, unless the type is unknown") {
  const auto open = [](std::string_view type, std::size_t elements, std::size_t bytes) {
    return one_tensor(type, {elements}, std::vector<std::uint8_t>(bytes));
  };
  for (const auto& [type, bytes] : {std::pair("F8_E4M3", 12U),
                                    {"F8_E5M2", 12U},
                                    {"F8_E8M0", 12U},
                                    {"F6_E2M3", 9U},
                                    {"F4", 6U},
                                    {"C64", 96U},
                                    {"BOOL", 12U}}) {
    CHECK_EQ(open(type, 12, bytes).bytes("w").size(), bytes);
    for (const auto& [elements, size] : {std::pair(12U, bytes - 1), {12U, 2 * bytes}, {13U, bytes}})
      CHECK_EQ(test::refusal_problem([&] { open(type, elements, size); }, ErrorKind::invalid_file,
                                     {"disagrees", type}),
               "");
  }
  CHECK_EQ(open("Q5_LATER", 12, 7).bytes("w").size(), 7);
}

TEST_CASE("a download cut off anywhere is named as such") {
  const std::string content = mixed_content();
  for (std::size_t size = 0; size < content.size(); ++size) {
    CHECK_REFUSED(open_content(content.substr(0, size)), invalid_file, "cut off", "download it again");
  }
}

TEST_CASE("a header past the format's limit is refused for that") {
  CHECK_REFUSED(open_content(test::bytes_of<std::uint64_t>({100'000'001}) + R"({"w":)"), invalid_file,
                "header of 100000001 bytes", "limit is 100000000");
  CHECK_REFUSED(open_content(R"({"a":   {"b": 1}})"), invalid_file, "is JSON");
}

TEST_CASE("other files in the place of the weights are named") {
  CHECK_REFUSED(open_content("version https://git-lfs.github.com/spec/v1\noid sha256:00\n"), invalid_file,
                "Git LFS pointer");
  CHECK_REFUSED(open_content("PK\x03\x04 archive/data.pkl"), invalid_file, "PyTorch");
  CHECK_REFUSED(open_content("\n<!DOCTYPE html>"), invalid_file, "web page");
  CHECK_REFUSED(open_content(R"({"weight_map": {}})"), invalid_file, "index of shards");
  CHECK_REFUSED(open_content("some other file"), invalid_file, "not a safetensors file");
  const test::TempDir folder;
  CHECK_REFUSED(Safetensors::open(folder.path()), io, "a folder");
  CHECK_REFUSED(Safetensors::open(folder.path() / "absent"), io, "absent", "No such file");
}

TEST_CASE("a file with one changed byte is refused, or its tensors still fit their bytes") {
  std::mt19937 random(42);
  for (int round = 0; round < 500; ++round) {
    std::string content = mixed_content();
    content[random() % content.size()] = "0123456789-,[]\xff"[random() % 15];
    try {
      const Safetensors file = open_content(content);
      for (const StoredTensor& tensor : file.tensors()) {
        if (tensor.dtype == DType::opaque) continue;
        CHECK_EQ(file.bytes(tensor.name).size(), tensor.shape.size() * size_of(tensor.dtype));
      }
    } catch (const Error& error) {
      CHECK(error.kind() == ErrorKind::invalid_file);
    }
  }
}

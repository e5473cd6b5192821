#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "support/basic.hpp"

using namespace barecuda;

namespace {

/// The offset of each element from `base`, in row-major order, worked out from the strides alone.
template <class T>
std::vector<std::size_t> offsets_of(const TensorView<T>& view, const T* base) {
  std::vector<std::size_t> offsets{view.empty() ? 0 : static_cast<std::size_t>(view.data() - base)};
  for (std::size_t axis = 0; axis < view.shape().rank(); ++axis) {
    std::vector<std::size_t> longer;
    for (const std::size_t offset : offsets) {
      for (std::int64_t i = 0; i < view.shape()[axis]; ++i)
        longer.push_back(offset + static_cast<std::size_t>(i * view.strides()[axis]));
    }
    offsets = longer;
  }
  return offsets;
}

template <class T>
TensorView<T> random_view(TensorView<T> view, std::mt19937& random) {
  const auto below = [&](std::int64_t end) {
    return std::uniform_int_distribution<std::int64_t>(0, end - 1)(random);
  };
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t extent = view.shape()[axis];
    const std::int64_t begin = below(extent / 2 + 1);
    if (below(2) == 0) view = view.slice(axis, begin, extent - below(extent - begin), 1 + below(5) / 3);
  }
  std::array order{0, 1, 2};
  std::ranges::shuffle(order, random);
  view = view.permute({order[0], order[1], order[2]});
  return below(4) == 0 ? view.select(1, below(view.shape()[1])) : view;
}

struct Triple {
  std::array<std::uint16_t, 3> parts;
  bool operator==(const Triple&) const = default;
};

template <class T>
T numbered(std::size_t i) {
  if constexpr (std::is_same_v<T, Triple>) {
    return {{static_cast<std::uint16_t>(i), 7, static_cast<std::uint16_t>(i >> 3U)}};
  } else {
    return static_cast<T>(i % 251);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("random strided views download, upload, copy and fill exactly their elements", T,
                   std::uint8_t, float, double, Triple) {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  std::mt19937 random(11);
  for (int round = 0; round < 40; ++round) {
    const Shape shape{1 + random() % 4, 1 + random() % 70, 1 + random() % 70};
    std::vector<T> host(shape.size());
    for (std::size_t i = 0; i < host.size(); ++i) host[i] = numbered<T>(i);
    const auto tensor = DeviceTensor<T>::upload(gpu, host, shape);
    const TensorView<T> view = random_view<T>(tensor, random);
    const auto offsets = offsets_of(view, tensor.data());

    std::vector<T> expected;
    expected.reserve(offsets.size());
    for (const std::size_t offset : offsets) expected.push_back(host[offset]);
    CHECK(view.download(gpu) == expected);

    std::ranges::reverse(expected);
    if (round % 2 == 0) view.copy_from(gpu, expected);
    if (round % 2 == 1) view.copy_from(gpu, DeviceTensor<T>::upload(gpu, expected, view.shape()));
    for (std::size_t i = 0; i < offsets.size(); ++i) host[offsets[i]] = expected[i];
    CHECK(tensor.download(gpu) == host);

    view.fill(gpu, numbered<T>(77));
    for (const std::size_t offset : offsets) host[offset] = numbered<T>(77);
    CHECK(tensor.download(gpu) == host);
  }
}

TEST_CASE("may_overlap and reshape agree with the elements' addresses") {
  const test::Rig rig;
  const auto tensor = DeviceTensor<float>::uninitialized(rig.open(), {4, 6, 12});
  std::mt19937 random(5);
  int disjoint = 0;
  int reshaped = 0;
  for (int round = 0; round < 400; ++round) {
    const auto a = random_view<float>(tensor, random);
    const auto b = random_view<float>(tensor, random);
    const auto in_a = offsets_of(a, tensor.data());
    const std::set<std::size_t> taken(in_a.begin(), in_a.end());
    const bool shared =
        std::ranges::any_of(offsets_of(b, tensor.data()), [&](std::size_t at) { return taken.contains(at); });
    CHECK_EQ(may_overlap(a, b), shared);
    disjoint += shared ? 0 : 1;

    const std::size_t rows = std::gcd(a.size(), std::size_t{2} + random() % 11);
    try {
      const auto flat = a.reshape({rows, 1, a.size() / rows});
      CHECK(offsets_of(flat, tensor.data()) == in_a);
      ++reshaped;
    } catch (const Error&) {
      CHECK_FALSE(a.contiguous());
    }
  }
  CHECK_GT(disjoint, 40);
  CHECK_GT(reshaped, 40);
}

TEST_CASE("bad views are refused") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  auto tensor = DeviceTensor<float>::zeros(gpu, {2, 3});
  CHECK_REFUSED(tensor.slice(1, 1, 4), invalid_argument, "f32[2, 3]", "from 1 to 4");
  CHECK_REFUSED(tensor.select(2, 0), invalid_argument, "no axis 2");
  CHECK_REFUSED(tensor.permute({0, 0}), invalid_argument, "each axis once");
  CHECK_REFUSED(tensor.reshape({7}), invalid_argument, "6 elements");
  CHECK_REFUSED(tensor.permute({1, 0}).reshape({6}), invalid_argument, "contiguous");
  CHECK_REFUSED(tensor.reshape({6}).slice(0, 1, 5).reinterpret<double>(), invalid_argument, "aligned");
  CHECK_REFUSED(TensorView<int>(tensor.any()), invalid_argument, "does not hold i32");
  CHECK_REFUSED(tensor.any().restride({7}, std::array<std::int64_t, 1>{1}), invalid_argument, "spans 6");
  CHECK_REFUSED(writes(tensor.any().restride({9}, std::array<std::int64_t, 1>{0})), invalid_argument,
                "read-only");
  CHECK_REFUSED(tensor.slice(1, 0, 2).copy_from(gpu, tensor.slice(1, 1, 3)), invalid_argument, "overlap");
  CHECK_REFUSED(tensor.copy_from(gpu, tensor.reshape({3, 2})), invalid_argument, "f32[3, 2] into f32[2, 3]");
  CHECK_REFUSED(tensor.copy_from(gpu, std::vector<float>(5)), invalid_argument, "holds 5 elements", "has 6");

  const auto moved = std::move(tensor);
  CHECK_REFUSED(tensor.download(gpu), invalid_argument, "moved from");  // NOLINT(bugprone-use-after-move)
  CHECK(moved.download(gpu) == std::vector<float>(6));
}


#include "support/basic.hpp"

using namespace barecuda;

TEST_CASE("geometry is checked by axis") {
  const test::Basic basic;
  const auto kernel = basic.module.kernel<decltype(poke)>("poke");
  const auto target = basic.upload<int>({0});
  const auto launch = [&](const Launch& config) { kernel.launch(basic.gpu, config, target); };
  CHECK_REFUSED(launch({.grid = {1, 65536}}), invalid_argument, "'poke'", "grid y is 65536", "65535");
  CHECK_REFUSED(launch({.grid = std::size_t{1} << 32U}), invalid_argument, "grid x is 4294967296");
  CHECK_REFUSED(launch({.grid = -1}), invalid_argument, "negative");
  CHECK_REFUSED(launch({.block = 0}), invalid_argument, "block x is 0");
  CHECK_REFUSED(launch({.block = {64, 32}}), invalid_argument, "64 x 32 x 1", "1024 threads");
  CHECK_REFUSED(launch({.shared_bytes = 1 << 20}), invalid_argument, "dynamic shared memory");
  launch({.grid = {4, 0}});
  CHECK_EQ(target.download(basic.gpu)[0], 0);
  launch({});
  CHECK_EQ(target.download(basic.gpu)[0], 1);
}

TEST_CASE("arguments are converted, or refused when they do not fit") {
  const test::Basic basic;
  const auto kernel = basic.module.kernel<decltype(axpy)>("axpy");
  const auto y = DeviceTensor<float>::zeros(basic.gpu, {2, 2});
  const auto x = basic.upload<float>({1, 2, 3, 4});
  kernel.launch(basic.gpu, {.block = 4}, y, x, 0.5, 4);
  kernel.launch(basic.gpu, {.block = 4}, y.any(), strided(x.slice(0, 1, 4, 2)), 2, Extent(1));
  CHECK(y.download(basic.gpu) == std::vector<float>{4.5, 1, 1.5, 2});

  CHECK_REFUSED(kernel.launch(basic.gpu, {}, y, x, 1, -1), invalid_argument, "argument 4 is -1", "64-bit");
  CHECK_REFUSED(kernel.launch(basic.gpu, {}, y, x, 16777217, 1), invalid_argument, "argument 3 is 16777217");
  CHECK_REFUSED(kernel.launch(basic.gpu, {}, y, x, 1e300, 1), invalid_argument, "argument 3");
  CHECK_REFUSED(kernel.launch(basic.gpu, {}, y.permute({1, 0}), x, 1, 1), invalid_argument, "argument 1",
                "strided(view)");
  CHECK_REFUSED(kernel.launch(basic.gpu, {}, y.any().read_only(), x, 1, 1), invalid_argument, "read-only");
  CHECK_REFUSED(kernel.launch(basic.gpu, {}, y, x.any().reinterpret(DType::i32), 1, 1), invalid_argument,
                "holds i32", "f32");
}

TEST_CASE("a Slice is a pointer and a count") {
  const test::Basic basic;
  const auto sum = basic.upload<float>({0});
  basic.module.kernel<void(float*, Slice<const float>)>("sum_slice")
      .launch(basic.gpu, {}, sum, basic.upload<float>({1, 2, 4}));
  CHECK_EQ(sum.download(basic.gpu)[0], 7);
}

TEST_CASE("a Slice also fits one parameter of 16 bytes, as rustc passes it") {
  using Last = void(Slice<const int>, int, Slice<int>);
  const test::Rig rig;
  const Gpu gpu = rig.open();
  // It stores the last of `from`, plus `add`, as the last of `to`.
  const auto module = Module::from_bytes(gpu, R"(.version 8.0
    .target sm_75
    .address_size 64
    .visible .entry last(.param .align 8 .b8 from[16], .param .u32 add, .param .align 8 .b8 to[16]) {
      .reg .b64 start, count; .reg .b32 value, more;
      ld.param.u64 start, [from]; ld.param.u64 count, [from + 8]; mad.lo.u64 start, count, 4, start;
      ld.u32 value, [start + -4]; ld.param.u32 more, [add]; add.u32 value, value, more;
      ld.param.u64 start, [to]; ld.param.u64 count, [to + 8]; mad.lo.u64 start, count, 4, start;
      st.u32 [start + -4], value;
      ret;
    })");
  const auto from = DeviceTensor<int>::upload(gpu, std::array{1, 2, 3});
  const auto to = DeviceTensor<int>::zeros(gpu, {2});
  module.kernel<Last>("last").launch(gpu, {}, from, 10, to);
  CHECK(to.download(gpu) == std::vector{0, 13});
  rig.define<Last>("last", [](const testing::Grid&, Slice<const int> in, int add, Slice<int> out) {
    out.data[out.size - 1] = in.data[in.size - 1] + add;
  });
  module.kernel<Last>("last").launch(gpu, {}, from, 20, to);
  CHECK(to.download(gpu) == std::vector{0, 23});
  CHECK_REFUSED((module.kernel<void(const int*, std::uint64_t, int, Slice<int>)>("last")),
                signature_mismatch);
}

TEST_CASE("buffers behind a struct are ordered and kept through uses") {
  const test::Basic basic;
  const Stream other = Stream::create(basic.gpu);
  const auto sum = DeviceTensor<float>::zeros(other, {1});
  const Graph graph = [&] {
    const auto a = basic.upload<float>({1});
    const auto b = basic.upload<float>({2});
    return basic.gpu.capture([&] {
      basic.module.kernel<decltype(add_rows)>("add_rows")
          .launch(other, {.uses = {reads(a), reads(b)}}, sum, RowPair{a.data(), b.data()}, 1);
    });
  }();
  graph.launch(other);
  CHECK_EQ(sum.download(other)[0], 3);
}

TEST_CASE("48 KiB of dynamic shared memory beside static bytes launches, and so does more") {
  const test::Basic basic;
  const auto count = basic.upload<int>({0});
  for (const int words : {12 * 1024, 15 * 1024}) {
    basic.module.kernel<decltype(count_shared)>("count_shared")
        .launch(basic.gpu, {.block = 128, .shared_bytes = 4 * words}, count, words);
    CHECK_EQ(count.download(basic.gpu)[0], words + 1);
  }
}

TEST_CASE("a cooperative grid is as large as what is resident, and no larger") {
  const test::Basic basic;
  const auto kernel = basic.module.kernel<decltype(rendezvous)>("rendezvous");
  const int blocks = kernel.resident_blocks(256);
  CHECK_EQ(blocks, kernel.occupancy(256) * basic.gpu.info().sm_count);
  CHECK_LT(kernel.occupancy(256, 60000), kernel.occupancy(256));
  const auto arrived = basic.upload<int>({0});
  const auto seen = DeviceTensor<int>::zeros(basic.gpu, {blocks});
  kernel.launch(basic.gpu, {.grid = blocks, .block = 256, .cooperative = true}, arrived, seen);
  CHECK(seen.download(basic.gpu) == std::vector(seen.size(), blocks));
  CHECK_REFUSED(
      kernel.launch(basic.gpu, {.grid = blocks + 1, .block = 256, .cooperative = true}, arrived, seen),
      invalid_argument, "resident_blocks");
}

TEST_CASE("dependent launch belongs to the entry, not to the GPU") {
  for (const Tier tier : {Tier::sm75, Tier::sm90}) {
    const test::Basic basic({.devices = {{.capability = {9, 0}}}}, {.tier_limit = tier});
    const auto kernel = basic.module.kernel<decltype(increment)>("increment");
    CHECK_EQ(kernel.info().dependent_launch, basic.module.info().id.tier == Tier::sm90);
    const auto value = basic.upload<int>({0});
    const auto hundred = [&] {
      for (int i = 0; i < 100; ++i) kernel.launch(basic.gpu, {}, value);
    };
    hundred();
    basic.gpu.capture(hundred).launch(basic.gpu);
    CHECK_EQ(value.download(basic.gpu)[0], 200);
  }
}

TEST_CASE("clusters launch where the GPU has them") {
  const test::Basic basic({.devices = {{.capability = {9, 0}}}});
  const auto ranks = DeviceTensor<int>::zeros(basic.gpu, {4});
  const auto any = basic.module.kernel<decltype(poke)>("poke");
  if (!basic.gpu.info().clusters) {
    CHECK_REFUSED(any.launch(basic.gpu, {.grid = 4, .cluster = 2}, ranks), unsupported, "9.0");
    return test::skip("this GPU has no clusters");
  }
  const auto kernel = basic.module.kernel<decltype(cluster_rank)>("cluster_rank");
  kernel.launch(basic.gpu, {.grid = 4, .cluster = 2}, ranks);
  CHECK(ranks.download(basic.gpu) == std::vector{0, 1, 0, 1});
  CHECK_GT(kernel.resident_clusters({.block = 128, .cluster = 2}), 0);
  CHECK_REFUSED(kernel.launch(basic.gpu, {.grid = 3, .cluster = 2}, ranks), invalid_argument, "grid x is 3",
                "divide");
}

TEST_CASE("the simulator faults a stand-in that breaks its declaration" * test::simulator_only()) {
  const auto run_as = [](auto body) {
    const test::Basic basic;
    basic.rig.define<decltype(axpy)>("axpy", body);
    basic.add(basic.gpu, basic.upload<float>({1}), basic.upload<float>({1}));
    basic.gpu.synchronize();
  };
  using testing::Grid;
  CHECK_REFUSED(
      run_as([](const Grid&, float*, const float* x, float, std::size_t) { *const_cast<float*>(x) = 2; }),
      device_fault, "700");
  CHECK_REFUSED(run_as([](const Grid&, float* y, const float*, float, std::size_t n) { y[n] = 2; }),
                device_fault, "700");
}

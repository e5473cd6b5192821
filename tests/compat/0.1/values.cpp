// Types that need no GPU.

#include "machine.hpp"

TEST_CASE("error kinds keep their numbers and names") {
  using enum bc::ErrorKind;
  int number = 0;
  std::string names;
  for (const bc::ErrorKind kind : {no_driver,
                                   no_device,
                                   broken_driver,
                                   driver_too_old,
                                   unsupported_device,
                                   forbidden,
                                   invalid_profile,
                                   library_not_found,
                                   library_mismatch,
                                   missing_symbol,
                                   invalid_argument,
                                   missing_tier,
                                   invalid_image,
                                   identity_conflict,
                                   missing_entry,
                                   signature_mismatch,
                                   out_of_memory,
                                   capture,
                                   forked,
                                   device_fault,
                                   unsupported,
                                   invalid_file,
                                   io,
                                   timeout,
                                   driver,
                                   library}) {
    CHECK_EQ(static_cast<int>(kind), number++);
    names.append(to_string(kind)).append(" ");
  }
  CHECK_EQ(names,
           "no_driver no_device broken_driver driver_too_old unsupported_device forbidden invalid_profile "
           "library_not_found library_mismatch missing_symbol invalid_argument missing_tier invalid_image "
           "identity_conflict missing_entry signature_mismatch out_of_memory capture forked device_fault "
           "unsupported invalid_file io timeout driver library ");
}

TEST_CASE("an error carries its call") {
  const bc::Error error(bc::ErrorKind::driver, "it failed", "cuInit", 999, "CUDA_ERROR_UNKNOWN");
  const std::runtime_error& base = error;
  CHECK(std::string_view(base.what()).starts_with("it failed"));
  CHECK_EQ(error.call(), "cuInit");
  CHECK_EQ(error.status(), 999);
  CHECK_EQ(error.status_name(), "CUDA_ERROR_UNKNOWN");
  CHECK_FALSE(error.is_device_unavailable());
  CHECK(bc::Error(bc::ErrorKind::no_device, "none").is_device_unavailable());
}

TEST_CASE("versions and releases") {
  CHECK_FALSE(bc::version().empty());
  CHECK_EQ(to_string(bc::Version{.major = 9, .minor = 14, .patch = 1}), "9.14.1");
  CHECK(bc::Version{12, 4} < bc::Version{12, 10});
  CHECK_EQ(to_string(bc::ComputeCapability{.major = 8, .minor = 6}), "8.6");

  const bc::DriverRelease release = bc::DriverRelease::parse("580.105.08").value();
  CHECK(release.parts() == std::array{580, 105, 8});
  CHECK(release > bc::DriverRelease(573, 24));
  CHECK_EQ(to_string(release), "580.105.08");
  CHECK_FALSE(bc::DriverRelease().known());
}

TEST_CASE("targets and tiers") {
  using Scope = bc::Target::Scope;
  const bc::Target exact{.sm = 90, .scope = Scope::exact};
  CHECK(bc::Target::parse("9.0a") == exact);
  CHECK(exact.capability() == bc::ComputeCapability{9, 0});
  CHECK_FALSE(exact.ptx_runs_on({10, 0}));
  CHECK(bc::Target{80, Scope::portable}.cubin_runs_on({8, 6}));
  CHECK_EQ(to_string(bc::Target{100, Scope::family}), "sm_100f");

  using bc::Tier;
  CHECK(std::ranges::is_sorted(
      std::array{Tier::sm75, Tier::sm80, Tier::sm90, Tier::sm90a, Tier::sm100, Tier::sm120}));
  CHECK(Tier::parse("SM_90A") == Tier{.target = exact});
  CHECK_EQ(to_string(Tier::sm90a), "sm90a");
}

TEST_CASE("element types") {
  using enum bc::DType;
  std::vector<std::size_t> sizes;
  for (const bc::DType type : {f32, f16, bf16, f64, i8, i16, i32, i64, u8, u16, u32, u64, boolean, opaque})
    sizes.push_back(bc::size_of(type));
  CHECK(sizes == std::vector<std::size_t>{4, 2, 2, 8, 1, 2, 4, 8, 1, 2, 4, 8, 1, 0});
  CHECK_EQ(to_string(bf16), "bf16");
  static_assert(bc::dtype_of<const bc::Half> == f16 && bc::dtype_of<Pair> == opaque);

  CHECK_EQ(bc::Half(1.5F).bits(), 0x3e00);
  CHECK_EQ(static_cast<float>(bc::Half::from_bits(0xc000)), -2);
  CHECK_EQ(bc::BFloat16(1.5F).bits(), 0x3fc0);
  CHECK_EQ(static_cast<float>(bc::BFloat16::from_bits(0xc000)), -2);
  CHECK((bc::Half(0.0F) == bc::Half(-0.0F) && bc::BFloat16(0.0F) == bc::BFloat16(-0.0F)));
}

TEST_CASE("extents and shapes take any integer") {
  const bc::Shape shape{2, std::size_t{3}, bc::Extent(4U)};
  CHECK_EQ(shape.rank(), 3);
  CHECK_EQ(shape.size(), 24);
  CHECK_EQ(shape[1], 3);
  CHECK(bc::Shape(shape.extents()) == shape);
  CHECK_EQ(to_string(shape), "[2, 3, 4]");
  CHECK_EQ(bc::Shape().size(), 1);
  static_assert(bc::max_rank >= 8 && bc::blocks_for(33, 32).value() == 2);
  CHECK_KIND(invalid_argument, bc::Extent(-1));
  CHECK_KIND(invalid_argument, shape[3]);
}

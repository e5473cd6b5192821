#include <barecuda/half.hpp>
#include <barecuda/tier.hpp>
#include <barecuda/version.hpp>

#include <cmath>
#include <limits>
#include <random>

#include "support/check.hpp"

using namespace barecuda;

TEST_CASE_TEMPLATE("every 16-bit float survives a round trip, and ties between neighbours go to even", T,
                   Half, BFloat16) {
  int wrong = 0;
  for (unsigned bits = 0; bits < 0x10000; ++bits) {
    const auto pattern = static_cast<std::uint16_t>(bits);
    const auto value = static_cast<float>(T::from_bits(pattern));
    const auto next = static_cast<float>(T::from_bits(static_cast<std::uint16_t>(bits + 1)));
    wrong +=
        (std::isnan(value) ? std::isnan(static_cast<float>(T(value))) : T(value).bits() == pattern) ? 0 : 1;
    if (!std::isfinite(value) || !std::isfinite(next)) continue;
    const float middle = value + (next - value) / 2;
    wrong += T(middle).bits() == bits + (bits & 1U) ? 0 : 1;
    wrong += T(std::nextafter(middle, value)).bits() == bits ? 0 : 1;
    wrong += T(std::nextafter(middle, next)).bits() == bits + 1 ? 0 : 1;
  }
  CHECK_EQ(wrong, 0);
}

TEST_CASE("known 16-bit values") {
  CHECK_EQ(Half(1.0F).bits(), 0x3c00);
  CHECK_EQ(Half(-0x1p-24F).bits(), 0x8001);
  CHECK_EQ(Half(65519.0F).bits(), 0x7bff);
  CHECK_EQ(Half(65520.0F).bits(), 0x7c00);
  CHECK_EQ(BFloat16(1.0F).bits(), 0x3f80);
  CHECK_EQ(BFloat16(std::numeric_limits<float>::max()).bits(), 0x7f80);
  CHECK(std::isnan(static_cast<float>(BFloat16(std::bit_cast<float>(0x7f800001U)))));
}

TEST_CASE("releases round-trip through NVIDIA's spelling") {
  for (const char* text : {"573.24", "580.105.08", "550.54.14", "570.00", "unknown"})
    CHECK_EQ(to_string(DriverRelease::parse(text).value()), text);
  for (const char* text : {"", "580", "580.", "580.x", "1.1", "580.1.2.3", "-580.1"})
    CHECK_FALSE(DriverRelease::parse(text).has_value());
  CHECK(DriverRelease(580, 95, 5) < DriverRelease(580, 105));

  std::mt19937 random(3);
  const auto below = [&](unsigned end) { return static_cast<int>(random() % end); };
  for (int i = 0; i < 200; ++i) {
    const DriverRelease release(100 + below(900), below(300), below(20));
    CHECK(DriverRelease::parse(to_string(release)) == release);
  }
}

TEST_CASE("tiers are read in any usual spelling, and ordered") {
  for (const char* text : {"sm90", "SM_90", "9.0", "compute_90", " 90 "})
    CHECK(Tier::parse(text) == Tier::sm90);
  for (const char* text : {"", "sm", "9", "hopper", "sm_90b", "9.0.1"})
    CHECK_FALSE(Tier::parse(text).has_value());
  CHECK_EQ(to_string(Target::parse("10.0F").value()), "sm_100f");
  CHECK(Tier::sm90 < Tier::sm90a);
  CHECK(Tier::sm90a < Tier::sm100);
}

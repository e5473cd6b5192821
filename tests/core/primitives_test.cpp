// The small parts under the gate and the transfers, which need no driver.
#include <algorithm>
#include <cstdlib>
#include <random>
#include <thread>
#include <vector>

#include "base/inline_vector.hpp"
#include "base/lock_order.hpp"
#include "base/os/cpu.hpp"
#include "core/order/locks.hpp"
#include "support/alone.hpp"
#include "support/check.hpp"

using namespace barecuda;

TEST_CASE_TEMPLATE("a lock admits one thread at a time", Lock, detail::SpinLock, detail::TicketLock) {
  Lock lock;
  int count = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 1000; ++i) {
          const std::scoped_lock outer(lock);
          const int seen = count;
          if constexpr (std::is_same_v<Lock, detail::TicketLock>) const std::scoped_lock inner(lock);
          if (i % 64 == 0) std::this_thread::yield();
          count = seen + 1;
        }
      });
    }
  }
  CHECK_EQ(count, 4000);
}

TEST_CASE("taking locks out of order ends the process") {
#ifdef NDEBUG
  test::skip("only builds without NDEBUG check the order");
#else
  if (std::getenv("BREAK_LOCK_ORDER") != nullptr) {
    detail::CacheLock inner;
    detail::Ranked<detail::Rank::enqueue> outer;
    const std::scoped_lock first(inner);
    const std::scoped_lock second(outer);
    return;
  }
  const test::Outcome outcome = test::run_case({"BREAK_LOCK_ORDER=1"}, "taking locks out of order*");
  CHECK_NE(outcome.status, 0);
  CHECK(outcome.says("waiting at rank 'enqueue' while holding 'cache'"));
#endif
}

TEST_CASE("an inline vector holds what a vector would") {
  std::mt19937 random(2);
  detail::InlineVector<unsigned, 4> tested;
  std::vector<unsigned> model;
  for (int step = 0; step < 2000; ++step) {
    const std::size_t place = random() % (model.size() + 1);
    if (random() % 40 == 0) {
      tested.truncate(tested.begin() + place);
      model.resize(place);
    } else {
      const auto value = static_cast<unsigned>(random());
      tested.reserve(tested.size() + 1);
      tested.insert(tested.begin() + place, value);
      model.insert(model.begin() + static_cast<std::ptrdiff_t>(place), value);
    }
    REQUIRE(std::ranges::equal(tested, model));
  }
}

TEST_CASE("a copy past the caches moves exactly its bytes, at any alignment and length") {
  std::mt19937 random(1);
  std::vector<std::byte> source(600);
  std::ranges::generate(source, [&] { return static_cast<std::byte>(random() | 1U); });
  for (int i = 0; i < 2000; ++i) {
    const auto from = std::span(source).subspan(random() % 100, random() % 400);
    const std::size_t to = random() % 100;
    std::vector<std::byte> copied(source.size());
    std::vector<std::byte> expected(source.size());
    detail::os::copy_past_caches(&copied[to], from);
    std::ranges::copy(from, &expected[to]);
    REQUIRE((copied == expected));
  }
}

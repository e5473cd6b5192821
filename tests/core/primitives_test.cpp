// The small parts under the gate and the transfers, which need no driver.
#include <algorithm>
#include <random>
#include <thread>
#include <vector>

#include "base/os/cpu.hpp"
#include "core/submit_lock.hpp"
#include "support/check.hpp"

using namespace barecuda;

TEST_CASE("the submit lock admits one thread at a time, however deep it is held") {
  detail::SubmitLock lock;
  int count = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 2000; ++i) {
          const std::scoped_lock outer(lock);
          const int seen = count;
          {
            const std::scoped_lock inner(lock);
          }
          if (i % 64 == 0) std::this_thread::yield();
          count = seen + 1;
        }
      });
    }
  }
  CHECK_EQ(count, 8000);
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

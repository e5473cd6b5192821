#include <barecuda/tensor.hpp>
#include <barecuda/tuner.hpp>

#include <cmath>

#include "support/rig.hpp"
#include "tuner/operands.hpp"

using namespace barecuda;

TEST_CASE("an application's variants are timed once, and a renamed winner is timed again") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const auto store = TuningStore::in_memory();
  const auto out = DeviceTensor<float>::zeros(gpu, {256});
  Trial trial{.key = TuningKey::of(gpu, "app/fill", "256"),
              .variants = {{"by element",
                            [&](const Stream& s) {
                              for (int i = 0; i < 256; ++i) out.slice(0, i, i + 1).fill(s, 7);
                            }},
                           {"whole", [&](const Stream& s) { out.fill(s, 7); }},
                           {"all but one", [&](const Stream& s) { out.slice(0, 1, 256).fill(s, 7); }},
                           {"broken", [&](const Stream& s) { out.slice(0, 0, 999).fill(s, 7); }}},
              .output = out};
  const Tuner tuner(gpu, store);
  const TuneResult first = tuner.tune(trial);
  CHECK_EQ(first.timed, 3);
  CHECK_NE(first.record.choice, "all but one");
  CHECK(first.rejected.at(0).starts_with("broken: "));

  const Counters before = gpu.counters();
  CHECK(tuner.tune(trial).outcome == TuneOutcome::reused);
  CHECK(gpu.counters() == before);

  trial.variants = {{"only", trial.variants[1].run}};
  const auto cancel = [](const TuneProgress&) { return false; };
  CHECK(Tuner(gpu, store, {.progress = cancel}).tune(trial).outcome == TuneOutcome::cancelled);
  CHECK_EQ(store.records().at(0).choice, first.record.choice);
  CHECK(tuner.tune(trial).reason.ends_with("cannot be used"));
  CHECK_EQ(store.records().at(0).choice, "only");
}

TEST_CASE("a trial that cannot be judged is refused") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const Tuner tuner(gpu, TuningStore::in_memory());
  const auto out = DeviceTensor<float>::zeros(gpu, {4});
  const TuningKey key = TuningKey::of(gpu, "app/fill", "4");
  const Variant fill{"fill", [&](const Stream& stream) { out.fill(stream, 1); }};
  CHECK_REFUSED(tuner.tune(Trial{key, {}, out}), invalid_argument, "no variants");
  CHECK_REFUSED(tuner.tune(Trial{key, {fill, fill}, out}), invalid_argument, "two variants named 'fill'");
  CHECK_REFUSED(tuner.tune(Trial{key, {{"idle"}}, out}), invalid_argument, "without a name or a function");
  CHECK_REFUSED(tuner.tune(Trial{key, {fill}, out.slice(0, 0, 4, 2)}), invalid_argument, "contiguous");
  CHECK_REFUSED(tuner.tune(Trial{key, {fill}, out, -1}), invalid_argument, "tolerance");
  CHECK_REFUSED(tuner.tune(Trial{{.operation = "bare"}, {fill}, out}), invalid_argument,
                "unknown driver release");
  CHECK_REFUSED(gpu.capture([&] { tuner.tune(Trial{key, {fill}, out}); }), capture, "tuning",
                "before the capture");
}

TEST_CASE("results are compared element by element") {
  const test::Rig rig;
  const Gpu gpu = rig.open();
  const auto difference = [&]<class T>(std::vector<T> got, std::vector<T> wanted) {
    return detail::first_difference(gpu, DeviceTensor<T>::upload(gpu, got),
                                    DeviceTensor<T>::upload(gpu, wanted), 1e-3);
  };
  using Floats = std::vector<float>;
  CHECK_EQ(difference(Floats{100.05F, 0.01F, NAN, INFINITY}, Floats{100, 0, NAN, INFINITY}), "");
  CHECK_EQ(difference(Floats{100, 1}, Floats{100, 0}), "element 1 is 1 where the default gives 0");
  CHECK_NE(difference(Floats{NAN}, Floats{1}), "");
  CHECK_NE(difference(Floats{1}, Floats{INFINITY}), "");
  CHECK_NE(difference(std::vector{1'000'001}, std::vector{1'000'000}), "");
}

// Each instruction of forms.txt, on the interpreter and on a GPU. With --gpu the two run side by side, and
// the digests of the GPU's exact results are written to the build folder. h100.txt is a copy of that file, so
// that a machine with no GPU still holds the interpreter to an H100's bits.
#include <barecuda/module.hpp>
#include <barecuda/tensor.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>

#include "base/text.hpp"
#include "forms.hpp"
#include "support/paths.hpp"
#include "support/rig.hpp"

namespace barecuda::test {
namespace {

using Words = std::vector<std::uint64_t>;

const testing::SimulatedMachine simulated_h100{.devices = {{.capability = {9, 0}}}, .run_ptx = true};

/// The results of each form. PTX leaves the bits of most NaNs open, so all become one.
std::vector<Words> run_family(const Gpu& gpu, const FormFamily& family) {
  const Module module = Module::from_bytes(gpu, family.ptx());
  const auto scratch = DeviceTensor<std::uint64_t>::zeros(gpu, {form_threads, 4});
  std::vector<Words> all;
  for (const Form& form : family.forms) {
    INFO(form.code);
    const auto results = DeviceTensor<std::uint64_t>::zeros(gpu, {form.outputs.size(), form_threads});
    module.kernel<void(void*, const void*, void*)>(detail::cat("form", all.size()))
        .launch(gpu, {.grid = form_threads / form_block, .block = form_block}, results,
                DeviceTensor<std::uint64_t>::upload(gpu, form.seeded_inputs()), scratch);
    Words& words = all.emplace_back(results.download(gpu));
    for (std::size_t i = 0; i < form.outputs.size(); ++i)
      form.outputs[i].unify_nans(std::span(words).subspan(i * form_threads, form_threads));
  }
  return all;
}

std::uint64_t digest_of(const std::vector<Words>& results) {
  std::string bytes;
  for (const Words& words : results)
    bytes.append(reinterpret_cast<const char*>(words.data()), 8 * words.size());
  return digest(bytes);
}

bool within(const Tolerance& tolerance, const std::vector<double>& real,
            const std::vector<double>& simulated) {
  return std::ranges::equal(real, simulated, [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           (std::isfinite(b) && std::abs(a - b) <= tolerance.relative * std::abs(b) + tolerance.absolute);
  });
}

/// Empty if the two agree.
std::string difference(const Form& form, const std::optional<Tolerance>& tolerance, const Words& real,
                       const Words& simulated) {
  std::ostringstream first;
  std::size_t count = 0;
  for (std::size_t i = 0; i < real.size(); ++i) {
    const FormRegister& output = form.outputs[i / form_threads];
    if (real[i] == simulated[i]) continue;
    if (tolerance && within(*tolerance, output.numbers(real[i]), output.numbers(simulated[i]))) continue;
    if (++count > 3) continue;
    first << std::hex << "\n  " << output.name << " is " << real[i] << " on the GPU and " << simulated[i]
          << " here, for";
    const Words inputs = form.seeded_inputs();
    for (std::size_t at = i % form_threads; at < inputs.size(); at += form_threads)
      first << ' ' << inputs[at];
  }
  return count == 0 ? "" : detail::cat(count, " results differ in ", form.code, first.str());
}

TEST_CASE("every instruction gives the GPU's bits, or stays within the manual's bounds" * gpu_only()) {
  const Gpu real = Gpu::open(0, Profile::driver_only());
  if (real.info().capability != ComputeCapability{9, 0})
    return skip("the interpreter follows Hopper's arithmetic");
  const testing::Simulator simulator(simulated_h100);
  const Gpu simulated = Gpu::open(0, Profile::driver_only(), simulator.options());
  std::ofstream record(binary_dir() / "h100.txt");
  for (const FormFamily& family : read_forms()) {
    const std::vector<Words> theirs = run_family(real, family);
    const std::vector<Words> ours = run_family(simulated, family);
    for (std::size_t i = 0; i < family.forms.size(); ++i)
      CHECK_EQ(difference(family.forms[i], family.tolerance, theirs[i], ours[i]), "");
    if (!family.tolerance) record << std::hex << digest(family.line) << ' ' << digest_of(theirs) << '\n';
  }
}

TEST_CASE("every exact instruction gives the bits that an H100 gave" * simulator_only()) {
  std::map<std::uint64_t, std::uint64_t> recorded;
  std::ifstream record(source_dir() / "tests/tools/sim/h100.txt");
  for (std::uint64_t line = 0, results = 0; record >> std::hex >> line >> results;) recorded[line] = results;
  const Rig rig(simulated_h100);
  const Gpu gpu = rig.open();
  std::size_t unrecorded = 0;
  for (const FormFamily& family : read_forms()) {
    const std::uint64_t ours = digest_of(run_family(gpu, family));
    if (family.tolerance) continue;
    const auto theirs = recorded.find(digest(family.line));
    if (theirs == recorded.end()) {
      ++unrecorded;
    } else {
      CHECK_MESSAGE(ours == theirs->second, family.line);
    }
  }
  if (unrecorded != 0) skip(detail::cat(unrecorded, " lines of forms.txt have yet to run on an H100"));
}

}  // namespace
}  // namespace barecuda::test

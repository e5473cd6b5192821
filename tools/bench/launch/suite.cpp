#include "base/fail.hpp"
#include "bench/launch/cases.hpp"

namespace barecuda::bench {

void LaunchBench::Counter::reset() const {
  values.fill(stream, 0);
  stream.synchronize();
}

void LaunchBench::Counter::expect(std::size_t adds, std::string_view name) const {
  if (values.download(stream) != std::vector(width, static_cast<float>(adds)))
    detail::fail(ErrorKind::driver, "the result of the '", name, "' case is wrong");
}

cli::Command launch_command() {
  return host_suite_command(
      "launch", "Launches, replays and allocations, from one thread and many, against the raw driver",
      [](const Gpu& gpu) {
        const LaunchBench bench(gpu);
        gpu.synchronize();  // The raw side would not wait for the upload.
        std::vector<HostRow> rows;
        measure_calls(bench, rows);
        measure_threads(bench, rows);
        measure_backlog(bench, rows);
        return rows;
      });
}

}  // namespace barecuda::bench

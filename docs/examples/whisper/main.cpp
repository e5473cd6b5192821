#include <CLI/CLI.hpp>
#include <barecuda/safetensors.hpp>
#include <barecuda/testing/simulator.hpp>
#include <barecuda/trace.hpp>
#include <cmath>

#include "audio.hpp"
#include "transcriber.hpp"
#include "transcript.hpp"

namespace whisper {
namespace {

struct Flags {
  std::filesystem::path model;
  std::vector<std::string> files;
  Request request;
  int device = 0;
  bool simulate = false;
  bool tokens = false;
  bool quiet = false;
  bool trace = false;
};

std::string minutes(double seconds) {
  const auto whole = std::llround(seconds);
  return std::to_string(whole / 60) + (whole % 60 < 10 ? ":0" : ":") + std::to_string(whole % 60);
}

bc::Gpu open_gpu(const Flags& flags) {
  bc::Profile profile = bc::Profile::driver_only();
  if (flags.trace) profile.libraries = {bc::Library::cupti};
  if (!flags.simulate) return bc::Gpu::open(flags.device, profile, bc::Options::from_environment());
  const bc::testing::Simulator simulator;
  std::fputs("whisper: running on the simulator, not a GPU\n", stderr);
  return bc::Gpu::open(flags.device, profile, simulator.options());
}

void transcribe(const Flags& flags) {
  // Everything that can be wrong with the input, short of damage in the middle of a file, shows before any
  // work.
  const Checkpoint model = Checkpoint::read(flags.model);
  const auto weights = bc::Safetensors::open(flags.model / "model.safetensors");
  for (const std::string& file : flags.files) {
    if (std::filesystem::is_regular_file(file) || !std::filesystem::exists(file)) Audio(file, sample_rate);
  }

  const bc::Gpu gpu = open_gpu(flags);
  const Source from_file = [&](const std::string& name, const Tensor& into) {
    weights.upload_into(gpu, name, into, bc::Convert::floats);
  };
  Transcriber transcriber(gpu, model, from_file, flags.request);
  std::optional<bc::CuptiSession> session;
  if (flags.trace) session.emplace(gpu);
  Transcript transcript(model, flags.tokens);
  int windows = 0;
  const auto run_batch = [&] {
    if (windows != 0)
      transcriber.run(std::exchange(windows, 0),
                      [&](int window, int token) { transcript.take(window, token); });
  };
  for (const std::string& file : flags.files) {
    Audio audio(file, sample_rate);
    std::string heading = flags.files.size() > 1 ? "==> " + file + " <==\n" : "";
    double seconds = 0;
    for (;;) {
      const std::span<float> samples = transcriber.samples(windows);
      const std::size_t count = audio.read(samples);
      if (count == 0) break;
      std::ranges::fill(samples.subspan(count), 0.0F);
      seconds += static_cast<double>(count) / sample_rate;
      transcript.expect(
          std::exchange(heading, {}),
          flags.quiet ? "" : file + ": " + minutes(seconds) + " of " + minutes(audio.seconds()));
      if (++windows == flags.request.batch) run_batch();
    }
    if (seconds == 0) std::fprintf(stderr, "whisper: %s holds no sound\n", file.c_str());
  }
  run_batch();
  if (session) std::fputs(session->take().table().c_str(), stderr);
}

}  // namespace
}  // namespace whisper

int main(int argc, char** argv) {
  whisper::Flags flags;
  CLI::App app("Transcribes speech with a Whisper model, one line for each 30 seconds.", "whisper");
  app.allow_windows_style_options(false);  // A word that starts with a slash is a path.
  app.add_option("MODEL_FOLDER", flags.model, "An openai/whisper-* folder")->required();
  app.add_option("AUDIO", flags.files, "WAV, FLAC, Ogg or MP3 files, of any rate and any channels")
      ->required();
  app.add_option("--language", flags.request.language, "A code such as en or de; by default it is detected");
  app.add_option("--task", flags.request.task, "transcribe, or translate into English");
  app.add_option("--batch", flags.request.batch, "How many windows are decoded at once (8)")
      ->check(CLI::Range(1, 1024));
  app.add_option("--device", flags.device, "Which GPU")->check(CLI::NonNegativeNumber);
  app.add_flag("--simulate", flags.simulate, "Run on the simulator, with no GPU");
  app.add_flag("--tokens", flags.tokens, "Print token numbers instead of text");
  app.add_flag("--quiet", flags.quiet, "Print no progress on standard error");
  app.add_flag("--trace", flags.trace,
               "Print the GPU's time by layer and kernel on standard error; needs CUPTI");
  try {
    app.parse(argc, argv);
    whisper::transcribe(flags);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "whisper: %s\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "whisper: %s\n", error.what());
    const auto* ours = dynamic_cast<const barecuda::Error*>(&error);
    return ours != nullptr && ours->is_device_unavailable() ? 3 : 1;
  }
}

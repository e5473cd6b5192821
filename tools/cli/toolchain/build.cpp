#include "cli/toolchain/build.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "base/os/interrupt.hpp"
#include "cli/toolchain/compiler_output.hpp"
#include "cli/toolchain/process.hpp"
#include "cli/toolchain/storage.hpp"

namespace barecuda::toolchain {
namespace {

bool has_hash(const fs::path& file, std::string_view hash) {
  return fs::is_regular_file(file) && sha256(read_file(file)) == hash;
}

/// nvcc falls back on the system's folders, where another toolkit may have left the headers that its own
/// lacks.
std::string foreign_header_warning(const std::vector<std::string>& headers, Release nvcc) {
  const auto is_runtime = [](const fs::path& header) { return header.filename() == "cuda_runtime.h"; };
  const auto runtime = std::ranges::find_if(headers, is_runtime);
  if (runtime == headers.end()) return "";
  const fs::path own = fs::path(*runtime).parent_path();
  for (const fs::path header : headers) {
    const fs::path folder = header.parent_path();
    if (header.is_relative() || folder == own || !fs::exists(folder / "cuda_runtime.h") ||
        read_file(header).find("NVIDIA") == std::string::npos) {
      continue;
    }
    return cat("\nwarning: ", header, " belongs to another CUDA toolkit than nvcc ", nvcc,
               ", so other machines will build other images; install that header in ", own,
               ", as `barecuda-get-compilers` does for cuBLAS and cuRAND");
  }
  return "";
}

/// Compiles into a scratch folder whatever `old` does not already hold: first all PTX, then all cubins.
/// The folder holds plain bytes under plain names.
class Builder {
 public:
  struct Job {
    const Variant* variant = nullptr;
    const VariantRecord* old = nullptr;
    VariantRecord record{};
    std::size_t compiled = 0;
    std::set<std::string> fresh{};  ///< The files to write from the scratch folder.
    std::string failure{};
  };

  Builder(const Project& project, const BuildOptions& options, const Manifest& old)
      : project_(project), options_(options), compilers_(options.compilers, project.folder()) {
    // Through this link nvcc sees barecuda's headers, but nothing else that is installed beside them.
    fs::create_directory(include_folder());
    fs::create_directory_symlink(library_headers(), include_folder() / "barecuda");

    for (const Variant& variant : project.variants) {
      if (options.limits.admit(variant)) jobs_.push_back({&variant, old.find(variant)});
    }
    parallel_for(jobs_.size(), options.jobs,
                 [&](std::size_t i) { attempt(jobs_[i], [&] { make_ptx(jobs_[i]); }); });

    std::vector<std::pair<Job*, std::size_t>> cubins;
    for (Job& job : jobs_) {
      if (!job.failure.empty()) continue;
      job.record.cubins.resize(job.variant->cubins.size());
      for (std::size_t i = 0; i < job.record.cubins.size(); ++i) cubins.emplace_back(&job, i);
    }
    parallel_for(cubins.size(), options.jobs, [&](std::size_t i) {
      attempt(*cubins[i].first, [&] { make_cubin(*cubins[i].first, cubins[i].second); });
    });
    for (Job& job : jobs_)
      std::erase_if(job.record.cubins, [](const auto& cubin) { return cubin.file.empty(); });
  }

  /// Gives each compressed cubin its base. One whose base is new, or has changed, must be written again.
  void choose_bases() {
    for (Job& job : jobs_) {
      for (std::size_t i = 0; i < job.record.cubins.size(); ++i) {
        ImageRecord& cubin = job.record.cubins[i];
        const ImageRecord* base = best_base(job.record, i);
        if (base == nullptr || !cubin.file.ends_with(compressed_suffix)) {
          if (!std::exchange(cubin.base, "").empty()) job.fresh.insert(cubin.file);
        } else if (std::exchange(cubin.base, base->file) != base->file || job.fresh.contains(base->file)) {
          job.fresh.insert(cubin.file);
        }
      }
    }
  }

  /// Puts the fresh files that are to be compressed beside their plain bytes.
  void compress() {
    std::vector<std::pair<Job*, ImageRecord*>> images;
    for (Job& job : jobs_) {
      if (!job.failure.empty()) continue;
      images.emplace_back(&job, &job.record.ptx);
      for (ImageRecord& cubin : job.record.cubins) images.emplace_back(&job, &cubin);
    }
    parallel_for(images.size(), options_.jobs, [&](std::size_t i) {
      ImageRecord& image = *images[i].second;
      if (!image.file.ends_with(compressed_suffix) || !images[i].first->fresh.contains(image.file)) return;
      attempt(*images[i].first, [&] {
        const std::string base = image.base.empty() ? "" : read_file(plain(image.base));
        const std::string frame = compress_image(read_file(plain(image.file)), image.file, base);
        image.compressed_sha256 = sha256(frame);
        detail::replace_file(staged(image.file), frame);
      });
    });
  }

  [[nodiscard]] const std::vector<Job>& jobs() const noexcept { return jobs_; }
  [[nodiscard]] fs::path staged(const std::string& file) const { return scratch_.path() / file; }

 private:
  [[nodiscard]] fs::path plain(const std::string& file) const { return staged(plain_name(file)); }
  [[nodiscard]] fs::path include_folder() const { return scratch_.path() / "include"; }

  void attempt(Job& job, detail::FunctionRef<void()> work) {
    try {
      if (detail::os::DeferredInterrupt::pending()) fail(ErrorKind::io, "interrupted");
      work();
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex_);
      if (job.failure.empty()) job.failure = error.what();
    }
  }

  void made(Job& job, const std::string& file, const std::string& remarks) {
    const std::scoped_lock lock(mutex_);
    job.fresh.insert(file);
    ++job.compiled;
    if (options_.progress) options_.progress(file, remarks);
  }

  [[nodiscard]] bool is_intact(const VariantRecord& variant, const ImageRecord& image) const {
    return has_hash(project_.images() / image.file, image.file_sha256()) &&
           (image.base.empty() || is_intact(variant, *variant.cubin(image.base)));
  }

  [[nodiscard]] bool is_current(const ImagePlan& plan, const VariantRecord& variant,
                                const ImageRecord* old) const {
    return old != nullptr && plain_name(old->file) == plain_name(plan.file) && plan.step.admits(old->step) &&
           is_intact(variant, *old);
  }

  /// An image that is current needs no compiler, even when "compress" has changed.
  ImageRecord keep(Job& job, const ImagePlan& plan, ImageRecord image) {
    detail::replace_file(plain(plan.file), read_image(project_.images(), *job.old, image));
    if (image.file == plan.file) return image;
    image.file = plan.file;
    image.compressed_sha256.clear();
    const std::scoped_lock lock(mutex_);
    job.fresh.insert(plan.file);
    return image;
  }

  /// Returns what it printed.
  [[nodiscard]] std::string run_step(const Compiler& compiler, const ImagePlan& plan,
                                     const std::vector<std::string>& files) const {
    std::vector<std::string> command{compiler.program.string()};
    command.insert(command.end(), plan.step.arguments.begin(), plan.step.arguments.end());
    command.insert(command.end(), files.begin(), files.end());
    command.insert(command.end(), {"-o", plain(plan.file).string()});
    Finished finished = run_process(command, project_.folder());
    finished.output =
        replaced(finished.output, cat(include_folder(), "/barecuda"), library_headers().string());
    if (finished.status != 0) {
      fail(ErrorKind::invalid_file, plan.step.tool, ' ', compiler.release, " failed with status ",
           finished.status, " making ", project_.images() / plan.file, ":\n", remarks_in(finished.output));
    }
    return std::move(finished.output);
  }

  /// Returns what it printed, and adds the headers that it read to `inputs`.
  std::string run_nvcc(const Compiler& nvcc, const Variant& variant, std::vector<std::string>& inputs) {
    const fs::path rule = staged(variant.ptx.file + ".d");
    // This keeps the scratch folder out of __FILE__. nvcc passes it through a shell, hence the quotes.
    const std::string prefix_map = cat("'-fmacro-prefix-map=", include_folder(), "/='");
    std::string remarks;
    try {
      remarks =
          run_step(nvcc, variant.ptx,
                   {"-I", include_folder().string(), "-Xcompiler", prefix_map, "-ccbin",
                    compilers_.host_compiler(nvcc), "-MD", "-MF", rule.string(), "-x", "cu", variant.source});
    } catch (const Error& error) {
      if (!fs::exists(rule)) throw;
      fail(error.kind(), error.what(),
           foreign_header_warning(prerequisites_in(read_file(rule)), nvcc.release));
    }
    const std::vector<std::string> headers = prerequisites_in(read_file(rule));
    std::ranges::move(own_dependencies(headers, include_folder().string()), std::back_inserter(inputs));
    return remarks + foreign_header_warning(headers, nvcc.release);
  }

  void make_ptx(Job& job) {
    const Variant& variant = *job.variant;
    const auto unchanged = [&](const auto& source) {
      return has_hash(project_.locate(source.first), source.second);
    };
    VariantRecord& record = job.record;
    record = {variant.area, variant.tier, variant.source};
    if (!options_.force && job.old != nullptr && job.old->source == variant.source &&
        is_current(variant.ptx, *job.old, &job.old->ptx) && std::ranges::all_of(job.old->hashes, unchanged)) {
      record.hashes = job.old->hashes;
      record.ptx = keep(job, variant.ptx, job.old->ptx);
      record.entries = detail::inspect_image(read_file(plain(record.ptx.file)), record.ptx.file).entries;
      return;
    }

    const fs::path source = project_.locate(variant.source);
    if (!fs::is_regular_file(source)) {
      fail(ErrorKind::io, source, " does not exist; correct the \"source\" of area ", variant.area, " in ",
           project_.file);
    }
    const auto started = fs::file_time_type::clock::now();
    record.ptx = {variant.ptx.file, variant.ptx.target, variant.ptx.step};
    std::vector<std::string> inputs{variant.source};
    std::string remarks;
    std::string text;
    if (variant.ptx.step.tool.empty()) {
      text = read_file(source);
    } else {
      const Compiler nvcc = compilers_.find(variant.ptx.step);
      record.ptx.step.release = nvcc.release;
      remarks = run_nvcc(nvcc, variant, inputs);
      text = without_paths(without_asm_markers(read_file(plain(variant.ptx.file))));
    }
    hash_inputs(record, inputs, started);
    stage_ptx(record, text, source);
    made(job, variant.ptx.file, std::string(detail::trim(remarks)));
  }

  void hash_inputs(VariantRecord& record, const std::vector<std::string>& inputs,
                   fs::file_time_type started) const {
    for (const std::string& input : inputs) {
      const fs::path file = project_.locate(input);
      record.hashes[input] = sha256(read_file(file));
      // Otherwise the new text's hash would vouch for the old text's code.
      if (const auto saved = fs::last_write_time(file);
          saved > started && saved <= fs::file_time_type::clock::now()) {
        fail(ErrorKind::io, file, " was saved while it was being compiled; run ", project_.build_command(),
             " again");
      }
    }
  }

  void stage_ptx(VariantRecord& record, std::string_view text, const fs::path& source) const {
    ImageInfo info = detail::inspect_image(text, source.string());
    if (info.format != ImageFormat::ptx) {
      fail(ErrorKind::invalid_file, source, " is a compiled binary, not PTX; load it with Module::from_file");
    }
    if (info.target != record.tier.target) {
      fail(ErrorKind::invalid_file, source, " is PTX for ", info.target, ", not for tier ", record.tier,
           "; give area ", record.area, R"( "tiers": {")", Tier{info.target}, "\": [...]} in ",
           project_.file);
    }
    const std::string clean = detail::clean_ptx(text);
    detail::replace_file(plain(record.ptx.file), clean);
    record.entries = std::move(info.entries);
    record.ptx.sha256 = sha256(clean);
    record.ptx.oldest_driver = detail::oldest_driver_for_isa(info.isa);
  }

  void make_cubin(Job& job, std::size_t index) {
    const ImagePlan& plan = job.variant->cubins[index];
    ImageRecord& record = job.record.cubins[index];
    const ImageRecord& ptx = job.record.ptx;
    const bool forced = options_.force && options_.limits.admit(plan);
    if (!forced && job.old != nullptr && job.old->ptx.sha256 == ptx.sha256 &&
        is_current(plan, *job.old, job.old->cubin(plan.target))) {
      record = keep(job, plan, *job.old->cubin(plan.target));
      return;
    }
    if (!options_.limits.admit(plan)) return;
    const Compiler ptxas = compilers_.find(plan.step);
    const std::string log = run_step(ptxas, plan, {"-v", plain(ptx.file).string()});
    const std::string bytes = read_file(plain(plan.file));
    detail::inspect_image(bytes, plan.file);
    record = {.file = plan.file,
              .target = plan.target,
              .step = {plan.step.tool, ptxas.release, plan.step.arguments},
              .sha256 = sha256(bytes),
              .oldest_driver = oldest_driver_for_cubin(plan.target, ptxas.release),
              .spills = spills_in(log)};
    made(job, plan.file, remarks_in(log));
  }

  const Project& project_;
  const BuildOptions& options_;
  Compilers compilers_;
  Scratch scratch_;
  std::mutex mutex_;
  std::vector<Job> jobs_;
};

}  // namespace

bool BuildLimits::admit(const ImagePlan& cubin) const {
  return !ptx_only && (targets.empty() || std::ranges::count(targets, cubin.target) != 0);
}

bool BuildLimits::admit(const Variant& variant) const {
  const auto listed = [&](const ImagePlan& cubin) { return std::ranges::count(targets, cubin.target) != 0; };
  return (areas.empty() || std::ranges::count(areas, variant.area) != 0) &&
         (tiers.empty() || std::ranges::count(tiers, variant.tier) != 0) &&
         (targets.empty() || std::ranges::any_of(variant.cubins, listed));
}

BuildResult build(const Project& project, const BuildOptions& options) {
  const detail::os::DeferredInterrupt deferred;
  const Manifest old = Manifest::read_or_empty(project.manifest());
  Builder builder(project, options, old);
  builder.choose_bases();
  builder.compress();

  BuildResult result;
  Manifest manifest;
  auto next = builder.jobs().begin();
  for (const Variant& variant : project.variants) {
    if (!options.limits.admit(variant)) {
      if (const VariantRecord* record = old.find(variant)) manifest.variants.push_back(*record);
      continue;
    }
    const Builder::Job& job = *next++;
    if (!job.failure.empty()) {
      if (std::ranges::count(result.failures, job.failure) == 0) result.failures.push_back(job.failure);
      if (job.old != nullptr) manifest.variants.push_back(*job.old);
      continue;
    }
    fs::create_directories(project.images());
    for (const std::string& file : job.fresh) {
      detail::replace_file(project.images() / file, read_file(builder.staged(file)));
    }
    manifest.variants.push_back(job.record);
    result.built += job.compiled;
    result.kept += 1 + job.record.cubins.size() - job.compiled;
  }
  if (manifest.variants.empty()) return result;

  // An untouched manifest spares the application's build a reconfiguration.
  const std::string text = manifest.text();
  if (!has_hash(project.manifest(), sha256(text))) detail::replace_file(project.manifest(), text);
  const std::vector<std::string> wanted = manifest.files();
  for (const std::string& file : old.files()) {
    if (std::ranges::count(wanted, file) == 0) fs::remove(project.images() / file);
  }
  return result;
}

Manifest rebuild(const Project& project, const BuildOptions& options) {
  const detail::os::DeferredInterrupt deferred;
  const Manifest nothing;
  const Builder builder(project, options, nothing);
  Manifest manifest;
  for (const Builder::Job& job : builder.jobs()) {
    if (!job.failure.empty()) fail(ErrorKind::invalid_file, job.failure);
    manifest.variants.push_back(job.record);
  }
  return manifest;
}

}  // namespace barecuda::toolchain

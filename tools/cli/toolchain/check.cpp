#include "cli/toolchain/check.hpp"

#include <algorithm>
#include <set>

#include "cli/toolchain/narrowing.hpp"

namespace barecuda::toolchain {
namespace {

std::string describe(const Step& step) {
  return step.tool.empty() ? "a copy" : cat(step.tool, ' ', step.release, ' ', join(step.arguments, " "));
}

/// Whether the file would have this hash with its line endings the other way.
bool differs_by_line_endings(std::string text, std::string_view hash) {
  if (std::erase(text, '\r') != 0) return sha256(text) == hash;
  return sha256(join(detail::split(text, '\n'), "\r\n")) == hash;
}

/// Untyped bits, which newer compilers write, agree with any kind of their size.
bool same_parameters(const ImageEntry& a, const ImageEntry& b) {
  using Parameter = detail::ImageParameter;
  return std::ranges::equal(a.parameters, b.parameters, [](Parameter x, Parameter y) {
    return x.size == y.size &&
           (x.kind == y.kind || x.kind == Parameter::Kind::unknown || y.kind == Parameter::Kind::unknown);
  });
}

class Checker {
 public:
  explicit Checker(const Project& project)
      : project_(project), rebuild_(cat("run ", project.build_command())) {}

  std::vector<Finding> run() && {
    if (!read_manifest()) return std::move(findings_);
    for (const Variant& variant : project_.variants) {
      if (const VariantRecord* record = manifest_.find(variant)) {
        check_variant(variant, *record);
      } else {
        report("missing", image_path(variant.ptx.file), "has not been built; ", rebuild_);
      }
    }
    check_signatures();
    check_strays();
    return std::move(findings_);
  }

 private:
  template <class... Parts>
  void report(std::string_view check, const fs::path& file, const Parts&... parts) {
    findings_.push_back({std::string(check), file, cat(parts...)});
  }

  [[nodiscard]] fs::path image_path(std::string_view file) const { return project_.images() / file; }

  bool read_manifest() {
    if (!fs::exists(project_.manifest())) {
      report("missing", project_.manifest(), "does not exist; ", rebuild_);
      return false;
    }
    try {
      manifest_ = Manifest::read(project_.manifest());
      return true;
    } catch (const Error& error) {
      report("edited", project_.manifest(), "cannot be read (", error.what(), "); ", rebuild_);
      return false;
    }
  }

  /// The file's bytes, if they have the recorded hash.
  std::optional<std::string> authentic(const fs::path& file, std::string_view hash, bool is_source) {
    if (!fs::is_regular_file(file)) {
      report("missing", file, "does not exist; restore it, or ", rebuild_);
      return std::nullopt;
    }
    std::string bytes = read_file(file);
    if (sha256(bytes) == hash) return bytes;
    if (differs_by_line_endings(bytes, hash)) {
      report("line-endings", file,
             "differs only in its line endings (CRLF against LF), as when Git converts them; ",
             "put `* text=auto eol=lf` and `*.ptx -text` in .gitattributes, and check it out again");
    } else if (bytes.starts_with("version https://git-lfs")) {
      report("missing", file, "is a Git LFS pointer; run `git lfs pull`");
    } else if (is_source) {
      report("stale", file, "has changed since its images were built; ", rebuild_);
    } else {
      report("edited", file, "is not the file that was built; restore it, or ", rebuild_);
    }
    return std::nullopt;
  }

  void check_variant(const Variant& variant, const VariantRecord& record) {
    if (record.source != variant.source) {
      report("stale", image_path(record.ptx.file), "was built from ", record.source, ", not ", variant.source,
             "; ", rebuild_);
    }
    for (const auto& [source, hash] : record.hashes) {
      if (sources_seen_.emplace(source, hash).second) authentic(project_.locate(source), hash, true);
    }
    plain_.clear();
    check_image(variant, record, variant.ptx, record.ptx);
    for (const ImagePlan& plan : variant.cubins) {
      if (const ImageRecord* cubin = record.cubin(plan.target)) {
        check_image(variant, record, plan, *cubin);
      } else {
        report("missing", image_path(plan.file), "has not been built; ", rebuild_);
      }
    }
  }

  void check_image(const Variant& variant, const VariantRecord& record, const ImagePlan& plan,
                   const ImageRecord& image) {
    const fs::path file = image_path(image.file);
    if (!plan.step.admits(image.step)) {
      report("stale", file, "was made by `", describe(image.step), "`, but the project asks for `",
             describe(plan.step), "`; ", rebuild_);
    }
    if (plan.file != image.file) {
      report("stale", file, image.compressed_sha256.empty() ? "is not" : "is",
             R"( compressed, against the project's "compress"; )", rebuild_);
    }
    auto bytes = authentic(file, image.file_sha256(), false);
    // An image cannot be read without its base, whose own finding says what is wrong.
    if (!bytes || (!image.base.empty() && !plain_.contains(image.base))) return;
    ImageInfo info;
    try {
      if (!image.compressed_sha256.empty()) {
        bytes = detail::decompress_image(*bytes, "it", image.base.empty() ? "" : plain_[image.base]);
        if (sha256(*bytes) != image.sha256)
          return report("edited", file, "does not decompress to the image that was built; ", rebuild_,
                        " with --force");
        plain_[image.file] = *bytes;
      }
      info = detail::inspect_image(*bytes, "it");
    } catch (const Error& error) {
      return report("edited", file, error.what());
    }

    if (info.target != plan.target || image.target != plan.target) {
      report("target", file, "is for ", info.target != plan.target ? info.target : image.target,
             ", but tier ", variant.tier, " needs ", plan.target,
             " here; remove any -arch flag from the project, and ", rebuild_);
    }
    if (info.format == ImageFormat::ptx) {
      if (!std::ranges::is_permutation(info.entries, record.entries)) {
        report("edited", project_.manifest(), "does not list the entries that ", image.file, " has; ",
               rebuild_);
      }
      check_ptx(variant, file, *bytes, info.isa);
    }
    if (!image.spills.empty() && !variant.allow_spills) report_spills(file, image);
  }

  void check_ptx(const Variant& variant, const fs::path& file, std::string_view text, Version isa) {
    if (isa > variant.max_isa) {
      report("isa", file, "is PTX ISA ", isa, ", which needs a CUDA ", detail::oldest_driver_for_isa(isa),
             " driver, but the cap is ", variant.max_isa,
             R"(; build it with an older compiler, or set "max_isa": ")", isa, "\" in ", project_.file);
    }
    if (variant.allow_narrowing) return;
    if (const auto lines = narrowed_shared_addresses(text); !lines.empty()) {
      report(
          "narrowing", file, "line ", lines.front(),
          lines.size() > 1 ? cat(" (and ", lines.size() - 1, " more)") : "",
          " cuts a generic pointer to shared memory to 32 bits and uses it as an address; convert it with ",
          "__cvta_generic_to_shared() in ", variant.source, R"(, or add "allow": ["narrowing"] to )",
          project_.file);
    }
  }

  void report_spills(const fs::path& file, const ImageRecord& image) {
    std::vector<std::string> functions;
    functions.reserve(image.spills.size());
    for (const auto& [function, bytes] : image.spills)
      functions.push_back(cat(function, " (", bytes, " bytes)"));
    report("spills", file, "spills registers to local memory in ", join(functions),
           R"(; keep fewer values live or loosen __launch_bounds__, or add "allow": ["spills"] to )",
           project_.file);
  }

  void check_signatures() {
    std::map<std::string, std::pair<Tier, const ImageEntry*>> first_seen;
    for (const VariantRecord& record : manifest_.variants) {
      for (const ImageEntry& entry : record.entries) {
        const auto [tier, first] =
            first_seen.try_emplace(cat(record.area, ' ', entry.name), record.tier, &entry).first->second;
        if (same_parameters(*first, entry)) continue;
        report("signature", image_path(record.ptx.file), "has ", entry, ", but tier ", tier, " has ", *first,
               "; give the entry the same parameters in every tier, or another name");
      }
    }
  }

  void check_strays() {
    std::set<fs::path> wanted{project_.manifest()};
    std::set<std::string> planned;
    const auto plan = [&](const ImagePlan& image) {
      wanted.insert(image_path(image.file));
      planned.insert(plain_name(image.file));
    };
    for (const Variant& variant : project_.variants) {
      plan(variant.ptx);
      std::ranges::for_each(variant.cubins, plan);
    }
    for (const std::string& file : manifest_.files()) {
      wanted.insert(image_path(file));
      if (planned.contains(plain_name(file))) continue;
      report("stray", image_path(file), "is in the manifest but no longer in the project; ", rebuild_);
    }
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(project_.images()), {})) {
      if (wanted.contains(file) || file.filename().string().starts_with('.')) continue;
      report("stray", file, "is not one of the project's images; delete it, or move it out of this folder");
    }
  }

  const Project& project_;
  std::string rebuild_;
  Manifest manifest_;
  std::set<std::pair<std::string, std::string>> sources_seen_;
  std::map<std::string, std::string> plain_;  ///< The compressed images of the current variant, by file.
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> check(const Project& project) { return Checker(project).run(); }

std::vector<Finding> compare(const Project& project, Manifest rebuilt) {
  std::vector<Finding> findings;
  const auto differs = [&](const fs::path& file) {
    findings.push_back(
        {"rebuild", file,
         cat("is not what the pinned compilers make of the sources; run ", project.build_command(),
             " with --force, and if that does not settle it, look for __DATE__, __TIME__ or an "
             "absolute path")});
  };
  const Manifest committed = Manifest::read(project.manifest());
  const auto compare_image = [&](ImageRecord& image, const ImageRecord& old) {
    if (image.sha256 != old.sha256) differs(project.images() / old.file);
    // Another version of zstd may compress the same image to other bytes.
    image.compressed_sha256 = old.compressed_sha256;
    image.base = old.base;
  };
  for (VariantRecord& variant : rebuilt.variants) {
    const VariantRecord& old = *committed.find({variant.area, variant.tier});
    compare_image(variant.ptx, old.ptx);
    for (ImageRecord& cubin : variant.cubins) compare_image(cubin, *old.cubin(cubin.target));
    // Release 0.1 recorded no header that it took for the system's, even barecuda's or one below `-isystem`.
    std::erase_if(variant.hashes, [&](const auto& source) { return !old.hashes.contains(source.first); });
  }
  if (findings.empty() && committed.text() != rebuilt.text()) differs(project.manifest());
  return findings;
}

}  // namespace barecuda::toolchain

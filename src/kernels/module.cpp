#include <barecuda/module.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/file.hpp"
#include "base/sha256.hpp"
#include "kernels/lookup.hpp"
#include "kernels/module_state.hpp"
#include "kernels/simulator_notes.hpp"

namespace barecuda {

using namespace detail;

namespace {

bool parameter_fits(Parameter declared, ImageParameter real) {
  using Real = ImageParameter::Kind;
  if (declared.size != real.size) return false;
  if (declared.kind == Parameter::Kind::bytes || real.kind == Real::unknown || real.kind == Real::bytes)
    return true;
  return (declared.kind == Parameter::Kind::floating) == (real.kind == Real::floating);
}

/// The signature as rustc compiles it, with each slice as one parameter.
std::vector<Parameter> with_whole_slices(std::span<const Parameter> declared) {
  std::vector<Parameter> joined;
  for (const Parameter parameter : declared) {
    if (parameter.counts_slice) {
      joined.back() = {Parameter::Kind::bytes, sizeof(Slice<void>), joined.back().points_to_const};
    } else {
      joined.push_back(parameter);
    }
  }
  return joined;
}

std::string declared_text(std::string_view name, std::span<const Parameter> declared) {
  std::vector<std::string> types;
  for (const auto [kind, size, points_to_const, counts_slice] : declared) {
    switch (kind) {
      case Parameter::Kind::pointer: types.emplace_back("pointer"); break;
      case Parameter::Kind::integer: types.push_back(cat('i', 8 * size)); break;
      case Parameter::Kind::floating: types.push_back(cat('f', 8 * size)); break;
      case Parameter::Kind::bytes: types.push_back(cat("b8[", size, ']')); break;
    }
  }
  return cat(name, '(', join(types), ')');
}

void require_outside_allowed(const Profile& profile, std::string_view label) {
  if (!profile.images.outside) {
    fail(ErrorKind::forbidden, "the profile '", profile.consumer, "' runs only embedded images, not ", label,
         "; embed it, or set the profile's images.outside");
  }
}

/// Whether the driver will have to compile, after refusing what the profile or the GPU rules out.
bool check_outside_image(const Gpu& gpu, const ImageInfo& image, std::string_view label) {
  const ComputeCapability capability = gpu.info().capability;
  const ImagePolicy& policy = gpu.profile().images;
  const auto members = image.format == ImageFormat::fatbin ? std::span(image.members) : std::span(&image, 1);
  bool cubin = false;
  bool exact = false;
  bool ptx = false;
  std::vector<std::string> targets;
  for (const ImageInfo& member : members) {
    const bool is_ptx = member.format == ImageFormat::ptx;
    ptx = ptx || (is_ptx && member.target.ptx_runs_on(capability));
    cubin = cubin || (!is_ptx && member.target.cubin_runs_on(capability));
    exact = exact || (!is_ptx && member.target.capability() == capability);
    targets.push_back(cat(member.target, ' ', member.format));
  }
  if (!cubin && !ptx) {
    fail(ErrorKind::invalid_image, label, " holds ", join(targets),
         ", which cannot run on compute capability ", capability, "; compile it for this GPU");
  }
  if (cubin ? !exact && !policy.same_major_cubin : !policy.jit) {
    fail(ErrorKind::forbidden, label, " holds ", join(targets), ", and the profile '", gpu.profile().consumer,
         "' forbids ", cubin ? "same-major cubins" : "JIT", "; compile a cubin for compute capability ",
         capability);
  }
  return !cubin;
}

/// Looks `symbol` up by `find`. A compressed fatbin hides its names, so a failure there says so.
template <class Find>
decltype(auto) look_up(const ModuleState& module, std::string_view symbol, const Find& find) {
  try {
    return find(symbol);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::missing_entry || !module.image().compressed) throw;
    fail(error.kind(), "the driver finds no '", symbol, "' in '", module.info().id.area,
         "'. That fatbin is compressed, so only a real driver can look into it, and only by mangled names; "
         "build it "
         "with `nvcc --no-compress`");
  }
}

}  // namespace

Module Module::from_file(const Gpu& gpu, const std::filesystem::path& file) {
  require_outside_allowed(gpu.profile(), detail::path_text(file));
  return from_bytes(gpu, read_file(file), detail::path_text(file));
}

Module Module::from_bytes(const Gpu& gpu, std::span<const std::byte> image, std::string_view label) {
  require_outside_allowed(gpu.profile(), label);
  // A copy is aligned, and cannot change between the check and the load. It ends in a NUL, which PTX needs,
  // and which is the byte that a cubin from CuPy's cache lacks.
  std::string bytes(reinterpret_cast<const char*>(image.data()), image.size());
  ImageInfo info = inspect_image(bytes, label);
  const bool jit = check_outside_image(gpu, info, label);
  if (!info.following.empty())
    log(cat(label, " holds ", info.following.size() + 1, " fatbins, and the driver loads only the first"));
  ArtifactId id{std::string(label), {info.target}, info.format, info.target, sha256(bytes)};
  const Version isa = info.isa;
  const bool ptx = info.format == ImageFormat::ptx;
  if (ptx) bytes = clean_ptx(bytes);
  try {
    return ModuleState::load(state_of(gpu), bytes.c_str(), std::move(id), std::move(info), jit);
  } catch (const Error& error) {
    if (!ptx || error.kind() != ErrorKind::driver_too_old) throw;
    throw Error(error.kind(),
                cat(label, " is PTX ISA ", isa, ", and this driver is for CUDA ", gpu.driver().cuda,
                    "; upgrade the driver, or compile with an older toolkit. ", error.what()),
                std::string(error.call()), error.status(), std::string(error.status_name()));
  }
}

const ModuleInfo& Module::info() const noexcept { return state_->info(); }

AnyKernel Module::find(std::string_view name, std::span<const Parameter> declared) const {
  const auto find = [&](std::string_view symbol) { return &state_->kernel(symbol); };
  // A strided copy looks its kernel up each time, so the usual case allocates nothing.
  const bool exact = std::ranges::find(info().entries, name) != info().entries.end();
  const KernelState& kernel =
      *(exact ? find(name) : look_up(*state_, entry_symbol(state_->image(), info().id, name), find));
  const bool whole_slices = declared.size() > kernel.parameters.size();
  const std::vector<Parameter> joined = whole_slices ? with_whole_slices(declared) : std::vector<Parameter>();
  const std::span<const Parameter> passed = whole_slices ? joined : declared;
  if (!std::ranges::equal(passed, kernel.parameters, parameter_fits)) {
    fail(ErrorKind::signature_mismatch, "the host declares ", declared_text(name, declared), ", but '",
         info().id.area, "' has ", ImageEntry{std::string(name), kernel.parameters},
         "; correct the signature, or rebuild the kernels");
  }
  note_signature(state_->context.driver, kernel.entry, passed);
  return {{state_, &kernel}, whole_slices};
}

AnyView Module::global_bytes(std::string_view name) const {
  return look_up(*state_, global_symbol(state_->image(), info().id, name),
                 [&](std::string_view symbol) { return state_->global(symbol); });
}

}  // namespace barecuda

#include "kernels/simulator_notes.hpp"

namespace barecuda::detail {
namespace {

template <class Signature>
Signature* simulator_export(const LoadedDriver& driver, const char* symbol) noexcept {
  return driver.simulated() ? driver.object.find<Signature>(symbol) : nullptr;
}

}  // namespace

OriginNote::OriginNote(const LoadedDriver& driver, const EmbeddedArea& area, const EmbeddedImage& image)
    : tell_(simulator_export<Export>(driver, "barecuda_sim_note_origin")) {
  if (tell_ == nullptr) return;
  origin_.built_in = area.tier_option == "BARECUDA_TIERS";
  for (const EmbeddedImage& other : area.images) {
    if (image.format != ImageFormat::ptx && other.format == ImageFormat::ptx && other.tier == image.tier)
      origin_.ptx = other.plain_bytes(area.name);
  }
  tell_(&origin_);
}

OriginNote::~OriginNote() {
  if (tell_ != nullptr) tell_(nullptr);
}

void note_signature(const LoadedDriver& driver, raw::Entry entry, std::span<const Parameter> declared) {
  if (auto* tell = simulator_export<SignatureExport>(driver, "barecuda_sim_note_signature"))
    tell(entry, declared.data(), declared.size());
}

}  // namespace barecuda::detail

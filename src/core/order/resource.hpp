#pragma once

#include <barecuda/use.hpp>

#include <atomic>
#include <functional>
#include <memory>

#include "core/device/context.hpp"
#include "core/order/history.hpp"

namespace barecuda::detail {

class Device;

/// Driver objects that refer to a resource's memory. They are destroyed when it is released, in a
/// `DriverScope`, so that work and graphs which keep the memory keep them too.
class Attachment {
 public:
  Attachment() = default;
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  virtual ~Attachment() = default;
};

/// Something that device work uses: the gate tracks it, and a capture shares ownership of it.
/// Make it with `std::make_shared`, and list it in the work's uses.
class Resource : public std::enable_shared_from_this<Resource> {
 public:
  explicit Resource(std::shared_ptr<Device> owner) noexcept;
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  virtual ~Resource();

  /// Sets what runs once the last owner has gone and the work that used this has finished, in a
  /// `DriverScope`. Whatever `release` captures lives until then. It must own no `Device`, so no tensor,
  /// stream or module.
  void on_release(std::function<void()> release) noexcept { release_ = std::move(release); }

  /// Attaches `made` unless the resource has an attachment already, and returns the one that it then has.
  Attachment& attach(std::unique_ptr<Attachment> made) noexcept {
    Attachment* first = nullptr;
    return attachment_.compare_exchange_strong(first, made.get()) ? *made.release() : *first;
  }

  const std::shared_ptr<Device> device;
  const Context& context;
  History history;

 private:
  std::function<void()> release_;
  std::atomic<Attachment*> attachment_ = nullptr;
};

inline Resource* resource_of(Use use) noexcept { return ResourceUse::of(use).resource; }
inline Use reads(Resource& resource) noexcept { return ResourceUse{&resource, false}.use(); }
inline Use writes(Resource& resource) noexcept { return ResourceUse{&resource, true}.use(); }

}  // namespace barecuda::detail

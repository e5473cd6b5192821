// Launching a kernel whose signature is known only at run time.
#pragma once

#include <barecuda/module.hpp>

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

namespace barecuda {

/// A kernel whose signature is known only at run time, as in a binding for another language. It makes the
/// checks that `Kernel` leaves to the compiler at each launch.
class BARECUDA_API DynamicKernel : public AnyKernel {
 public:
  /// One parameter of the kernel's signature.
  struct Parameter {
    /// It is passed by `value`, or is a pointer through which the kernel `reads` or `writes`.
    enum class Kind { value, reads, writes };
    Kind kind = Kind::value;  ///< For a pointer, this decides how launches are ordered.
    /// The type of a value, or of what a pointer points to. `opaque` stands for a struct, or for `void`.
    DType type = DType::opaque;
    std::size_t bytes = 0;  ///< The size of a value that is `opaque`.
  };
  /// A pointer takes a contiguous view, or an empty one for null. A value takes its bytes.
  using Argument = std::variant<AnyView, std::span<const std::byte>>;

  /// Finds the entry and checks the parameters against it, as `Module::kernel` does.
  DynamicKernel(const Module& module, std::string_view name, std::vector<Parameter> parameters);

  /// Enqueues the kernel. An argument that does not fit its parameter throws `invalid_argument`, and nothing
  /// is enqueued.
  void launch(const Stream& stream, const Launch& config, std::span<const Argument> arguments) const;

 private:
  std::vector<Parameter> parameters_;
};

}  // namespace barecuda

#include "loader/symbols.hpp"

#if __has_include(<barecuda/raw/cublas.hpp>)
#include <barecuda/raw/cublas.hpp>
#endif
#if __has_include(<barecuda/raw/cublas_lt.hpp>)
#include <barecuda/raw/cublas_lt.hpp>
#endif
#if __has_include(<barecuda/raw/cudnn.hpp>)
#include <barecuda/raw/cudnn.hpp>
#endif
#if __has_include(<barecuda/raw/nvrtc.hpp>)
#include <barecuda/raw/nvrtc.hpp>
#endif
#if __has_include(<barecuda/raw/nvjitlink.hpp>)
#include <barecuda/raw/nvjitlink.hpp>
#endif
#if __has_include(<barecuda/raw/nccl.hpp>)
#include <barecuda/raw/nccl.hpp>
#endif
#if __has_include(<barecuda/raw/curand.hpp>)
#include <barecuda/raw/curand.hpp>
#endif

namespace barecuda::detail {

SymbolNames required_symbols(Library library) {
  switch (library) {
#if __has_include(<barecuda/raw/cublas.hpp>)
    case Library::cublas: return required_symbols<raw::Cublas>();
#endif
#if __has_include(<barecuda/raw/cublas_lt.hpp>)
    case Library::cublas_lt: return required_symbols<raw::CublasLt>();
#endif
#if __has_include(<barecuda/raw/cudnn.hpp>)
    case Library::cudnn: return required_symbols<raw::Cudnn>();
#endif
#if __has_include(<barecuda/raw/nvrtc.hpp>)
    case Library::nvrtc: return required_symbols<raw::Nvrtc>();
#endif
#if __has_include(<barecuda/raw/nvjitlink.hpp>)
    case Library::nvjitlink: return required_symbols<raw::NvJitLink>();
#endif
#if __has_include(<barecuda/raw/nccl.hpp>)
    case Library::nccl: return required_symbols<raw::Nccl>();
#endif
#if __has_include(<barecuda/raw/curand.hpp>)
    case Library::curand: return required_symbols<raw::Curand>();
#endif
    default: return {};
  }
}

}  // namespace barecuda::detail

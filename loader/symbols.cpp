#include "loader/symbols.hpp"

#include <barecuda/raw/cublas.hpp>
#include <barecuda/raw/cublas_lt.hpp>
#include <barecuda/raw/cudnn.hpp>
#include <barecuda/raw/cupti.hpp>
#include <barecuda/raw/curand.hpp>
#include <barecuda/raw/nccl.hpp>
#include <barecuda/raw/nvjitlink.hpp>
#include <barecuda/raw/nvrtc.hpp>
#include <barecuda/raw/nvtx.hpp>

namespace barecuda::detail {

SymbolNames required_symbols(Library library) {
  switch (library) {
    case Library::cublas: return required_symbols<raw::Cublas>();
    case Library::cublas_lt: return required_symbols<raw::CublasLt>();
    case Library::cudnn: return required_symbols<raw::Cudnn>();
    case Library::nvrtc: return required_symbols<raw::Nvrtc>();
    case Library::nvjitlink: return required_symbols<raw::NvJitLink>();
    case Library::nccl: return required_symbols<raw::Nccl>();
    case Library::curand: return required_symbols<raw::Curand>();
    case Library::cupti: return required_symbols<raw::Cupti>();
    case Library::nvtx: return required_symbols<raw::Nvtx>();
  }
  return {};
}

}  // namespace barecuda::detail

// cuDNN 9's backend API, through which the vendor engine convolves.
#pragma once

#include <barecuda/export.hpp>
#include <barecuda/raw/cudnn_enums.hpp>
#include <barecuda/raw/driver_types.hpp>

#include <cstdint>

struct cudnnContext;

// clang-format off
#define BARECUDA_CUDNN_FUNCTIONS(X) \
  X(get_property, cudnnGetProperty, required, dnn::Status, (int, int*)) \
  X(status_name, cudnnGetErrorString, required, const char*, (dnn::Status)) \
  X(last_error, cudnnGetLastErrorString, optional, void, (char*, Size)) \
  X(create, cudnnCreate, required, dnn::Status, (dnn::Handle*)) \
  X(destroy, cudnnDestroy, required, dnn::Status, (dnn::Handle)) \
  X(set_stream, cudnnSetStream, required, dnn::Status, (dnn::Handle, Stream)) \
  X(descriptor_create, cudnnBackendCreateDescriptor, required, dnn::Status, (dnn::Kind, void**)) \
  X(descriptor_destroy, cudnnBackendDestroyDescriptor, required, dnn::Status, (void*)) \
  X(set, cudnnBackendSetAttribute, required, dnn::Status, \
    (void*, dnn::Attribute, dnn::Type, std::int64_t, const void*)) \
  X(get, cudnnBackendGetAttribute, required, dnn::Status, \
    (void*, dnn::Attribute, dnn::Type, std::int64_t, std::int64_t*, void*)) \
  X(finalize, cudnnBackendFinalize, required, dnn::Status, (void*)) \
  X(execute, cudnnBackendExecute, required, dnn::Status, (dnn::Handle, void*, void*))
// clang-format on

namespace barecuda {
class Gpu;
}

namespace barecuda::raw {

/// The handles and enums of cuDNN's backend API.
namespace dnn {
using Handle = cudnnContext*;
}

/// The cuDNN functions. Get the table from `raw::cudnn`.
struct Cudnn {
  BARECUDA_RAW_TABLE(BARECUDA_CUDNN_FUNCTIONS)
};

/// Loads the library if the profile allows it. The reference lives as long as the `Gpu`.
BARECUDA_API const Cudnn& cudnn(const Gpu& gpu);

}  // namespace barecuda::raw

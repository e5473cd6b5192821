#include <barecuda/control_flow.hpp>
#include <barecuda/graph.hpp>

#include "c/handles.hpp"

namespace barecuda::c {

BARECUDA_BEHIND(barecuda_graph, Graph);

}  // namespace barecuda::c

using namespace barecuda;
using namespace barecuda::c;

barecuda_status barecuda_capture(const barecuda_gpu* gpu, barecuda_body body, void* context,
                                 barecuda_graph** graph) {
  return create(__func__, graph, [&] { return gpu_of(gpu).capture(Body(body, context)); });
}

barecuda_status barecuda_graph_update(const barecuda_gpu* gpu, const barecuda_graph* graph,
                                      barecuda_body body, void* context) {
  return guarded(__func__, [&] { held(graph, "graph").update(gpu_of(gpu), Body(body, context)); });
}

barecuda_status barecuda_graph_launch(const barecuda_stream* stream, const barecuda_graph* graph) {
  return guarded(__func__, [&] { held(graph, "graph").launch(stream_of(stream)); });
}

barecuda_status barecuda_run_if(const barecuda_stream* stream, const barecuda_tensor* flag,
                                barecuda_body body, void* context) {
  return guarded(__func__, [&] {
    run_if(stream_of(stream), TensorView<const int>(held(flag, "flag")), Body(body, context));
  });
}

barecuda_status barecuda_run_while(const barecuda_stream* stream, const barecuda_tensor* flag,
                                   barecuda_body body, void* context) {
  return guarded(__func__, [&] {
    run_while(stream_of(stream), TensorView<const int>(held(flag, "flag")), Body(body, context));
  });
}

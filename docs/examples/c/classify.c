/* A linear layer and a softmax, recorded as one graph, from C. */
#include <barecuda/barecuda.h>
#include <stdio.h>
#include <stdlib.h>

static void check(barecuda_status status) {
  if (status == BARECUDA_OK) return;
  fprintf(stderr, "%s\n", barecuda_last_message());
  exit(status == BARECUDA_NO_DRIVER || status == BARECUDA_NO_DEVICE ? 3 : 1);
}

struct model {
  barecuda_stream* stream;
  barecuda_tensor *x, *weights, *out;
};

static barecuda_tensor* matrix(const barecuda_stream* stream, int64_t rows, int64_t columns, const float* values) {
  const int64_t shape[] = {rows, columns};
  barecuda_tensor* tensor;
  check(barecuda_tensor_create(stream, BARECUDA_F32, shape, 2, &tensor));
  if (values != NULL) check(barecuda_upload(stream, values, (size_t)(rows * columns) * sizeof(float), tensor));
  return tensor;
}

static barecuda_status forward(void* context) {
  const struct model* model = context;
  const barecuda_linear_options options = {.struct_size = sizeof(options), .activation = BARECUDA_RELU};
  const barecuda_status status = barecuda_linear(model->stream, model->x, model->weights, model->out, &options);
  return status != BARECUDA_OK ? status : barecuda_softmax(model->stream, model->out, 1, model->out);
}

int main(void) {
  const barecuda_options options = {.struct_size = sizeof(options), .from_environment = 1};
  barecuda_profile* profile;
  barecuda_gpu* gpu;
  struct model model;
  check(barecuda_profile_create(BARECUDA_PROFILE_DRIVER_ONLY, &profile));
  check(barecuda_gpu_open(0, profile, &options, &gpu));
  check(barecuda_gpu_stream(gpu, &model.stream));
  model.x = matrix(model.stream, 1, 2, (const float[]){1, 2});
  model.weights = matrix(model.stream, 3, 2, (const float[]){-1, 0, 1, 0, 0, 1});
  model.out = matrix(model.stream, 1, 3, NULL);

  barecuda_graph* graph;
  float classes[3];
  check(barecuda_capture(gpu, forward, &model, &graph));
  check(barecuda_graph_launch(model.stream, graph));
  check(barecuda_download(model.stream, model.out, classes, sizeof(classes)));
  printf("%.3f %.3f %.3f\n", classes[0], classes[1], classes[2]);

  void* handles[] = {profile, gpu, model.stream, model.x, model.weights, model.out, graph};
  for (size_t i = 0; i < sizeof(handles) / sizeof(*handles); ++i) barecuda_release(handles[i]);
  return 0;
}

/* .ci/windows compiles this with clang-cl for Microsoft's ABI, with no C runtime, and runs it against the DLL
 * that mingw-w64 built. It passes structs, floats, a callback and errors across. It exits with the line of a
 * failed check. */
#include <barecuda/barecuda.h>

__declspec(dllimport) void ExitProcess(unsigned code);
int _fltused = 1; /* The C runtime would define this for a program that uses floats. */

#define EXPECT(condition) ((condition) ? (void)0 : ExitProcess(__LINE__))
#define CALL(call) EXPECT((call) == BARECUDA_OK)

static barecuda_stream* stream;
static barecuda_tensor *x, *weights, *out;

static barecuda_tensor* matrix(int64_t rows, int64_t columns, const float* values) {
  const int64_t shape[] = {rows, columns};
  barecuda_tensor* tensor;
  CALL(barecuda_tensor_create(stream, BARECUDA_F32, shape, 2, &tensor));
  CALL(barecuda_upload(stream, values, (size_t)(rows * columns) * sizeof(float), tensor));
  return tensor;
}

static barecuda_status forward(void* context) {
  static const barecuda_linear_options options = {.struct_size = sizeof(options),
                                                  .activation = BARECUDA_RELU};
  const barecuda_status status = barecuda_linear(stream, x, weights, out, &options);
  return status != BARECUDA_OK ? status : barecuda_softmax(stream, out, *(const float*)context, out);
}

void start(void) {
  static const barecuda_options options = {.struct_size = sizeof(options), .from_environment = 1};
  static barecuda_device_info device = {.struct_size = sizeof(device)};
  static const float inputs[] = {1, 2}, factors[] = {-1, 0, 1, 0, 0, 1};
  static float scale = 1, classes[3];
  barecuda_profile* profile;
  barecuda_gpu* gpu;
  barecuda_graph* graph;
  CALL(barecuda_profile_create(BARECUDA_PROFILE_DRIVER_ONLY, &profile));
  CALL(barecuda_gpu_open(0, profile, &options, &gpu));
  CALL(barecuda_gpu_device(gpu, &device));
  EXPECT(device.capability_major == 8 && device.threads_per_block == 1024);
  CALL(barecuda_gpu_stream(gpu, &stream));
  x = matrix(1, 2, inputs);
  weights = matrix(3, 2, factors);
  out = matrix(1, 3, classes);

  CALL(barecuda_capture(gpu, forward, &scale, &graph));
  CALL(barecuda_graph_launch(stream, graph));
  CALL(barecuda_download(stream, out, classes, sizeof(classes)));
  EXPECT((int)(1000 * classes[0]) == 90 && (int)(1000 * classes[1]) == 244 &&
         (int)(1000 * classes[2]) == 665);

  /* The DLL throws and catches an exception below this frame. */
  EXPECT(barecuda_linear(stream, x, out, out, NULL) == BARECUDA_INVALID_ARGUMENT);
  EXPECT(barecuda_last_message()[0] != 0);
  ExitProcess(0); /* With every handle still open. */
}

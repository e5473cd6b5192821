// What barecuda relies on the driver to do. The same cases run on the simulator and on a GPU, which keeps the
// simulator honest. They call the raw table, with nothing in between.

#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <thread>

#include "base/file.hpp"
#include "loader/driver.hpp"
#include "support/alone.hpp"
#include "support/basic.hpp"

using namespace barecuda;
using raw::CaptureMode;

namespace {

int code(raw::Result result) { return static_cast<int>(result); }

struct RawDevice {
  RawDevice() {
    REQUIRE_EQ(code(api.init(0)), 0);
    REQUIRE_EQ(code(api.primary_ctx_retain(&context, 0)), 0);
    api.ctx_set_current(context);
    stream = new_stream();
    REQUIRE_EQ(code(api.mem_alloc(&word, 4)), 0);
    REQUIRE_EQ(load(ptx, &module), 0);
    REQUIRE_EQ(code(api.module_get_function(&entry, module, "poke")), 0);
    const raw::PoolProperties properties;
    REQUIRE_EQ(code(api.mem_pool_create(&pool, &properties)), 0);
  }

  [[nodiscard]] raw::Stream new_stream() const {
    raw::Stream made = nullptr;
    api.stream_create(&made, raw::stream_non_blocking, 0);
    return made;
  }
  [[nodiscard]] raw::Event event_on(raw::Stream on) const {
    raw::Event made = nullptr;
    api.event_create(&made, raw::event_disable_timing);
    api.event_record(made, on);
    return made;
  }
  int load(const std::string& image, raw::Module* out) const {
    return code(api.module_load_data_ex(out, image.c_str(), 0, nullptr, nullptr));
  }
  int launch(unsigned grid_x = 1, unsigned grid_y = 1, unsigned block = 1, unsigned shared = 0) {
    void* argument = &word;
    return code(api.launch_kernel(entry, grid_x, grid_y, 1, block, 1, 1, shared, stream, &argument, nullptr));
  }
  /// What ending a thread-local capture of `body` gives.
  template <class Body>
  int capturing(const Body& body) {
    REQUIRE_EQ(code(api.stream_begin_capture(stream, CaptureMode::local)), 0);
    body();
    return code(api.stream_end_capture(stream, &graph));
  }
  [[nodiscard]] raw::GraphExec instantiated() const {
    raw::GraphExec executable = nullptr;
    REQUIRE_EQ(code(api.graph_instantiate(&executable, graph, 0)), 0);
    return executable;
  }
  [[nodiscard]] int read_word() const {
    int value = 0;
    api.memcpy_dtoh_async(&value, word, 4, stream);
    api.stream_synchronize(stream);
    return value;
  }

  test::Rig rig{{.devices = {{.capability = {9, 0}}}}};
  raw::Driver api = detail::load_driver({}, rig.options()).api;
  std::string ptx = detail::read_file(test::basic_image("basic.sm75.ptx"));
  raw::Context context = nullptr;
  raw::Stream stream = nullptr;
  raw::Address word = 0;
  raw::Module module = nullptr;
  raw::Entry entry = nullptr;
  raw::Pool pool = nullptr;
  raw::Graph graph = nullptr;
};

}  // namespace

TEST_CASE_FIXTURE(RawDevice, "the driver exports everything in the table") {
  api.visit([](const auto& function) { CHECK_MESSAGE(static_cast<bool>(function), function.name); });
}

TEST_CASE_FIXTURE(RawDevice, "bad sizes and geometry give recoverable errors") {
  raw::Address address = 0;
  CHECK_EQ(code(api.mem_alloc(&address, 0)), 1);
  CHECK_EQ(code(api.mem_alloc(&address, std::size_t{1} << 40U)), 2);
  CHECK_EQ(launch(0), 1);
  CHECK_EQ(launch(1, 65536), 1);
  CHECK_EQ(launch(1, 1, 2048), 1);
  CHECK_EQ(launch(1, 1, 1, 65536), 1);
  CHECK_EQ(launch(), 0);
  CHECK_EQ(read_word(), 1);
}

TEST_CASE_FIXTURE(RawDevice, "with no current context, calls that name a stream work and others do not") {
  REQUIRE_EQ(capturing([&] { CHECK_EQ(launch(), 0); }), 0);
  const raw::GraphExec executable = instantiated();
  std::jthread([&] {
    raw::Address address = 0;
    raw::Event event = nullptr;
    CHECK_EQ(launch(), 0);
    CHECK_EQ(code(api.graph_launch(executable, stream)), 0);
    CHECK_EQ(code(api.mem_alloc_from_pool_async(&address, 4, pool, stream)), 0);
    CHECK_EQ(code(api.mem_free_async(address, stream)), 0);
    CHECK_EQ(code(api.stream_synchronize(stream)), 0);
    CHECK_EQ(code(api.mem_alloc(&address, 4)), 201);
    CHECK_EQ(code(api.event_create(&event, 0)), 201);
  }).join();
}

TEST_CASE_FIXTURE(RawDevice, "images") {
  raw::Module loaded = nullptr;
  int major = 0;
  api.device_get_attribute(&major, raw::DeviceAttribute::compute_capability_major, 0);
  CHECK_EQ(load(detail::read_file(
                    test::basic_image(major == 8 ? "basic.sm90.sm_90.cubin" : "basic.sm75.sm_80.cubin")),
                &loaded),
           209);
  CHECK_EQ(load("\xef\xbb\xbf" + ptx, &loaded), 200);
  CHECK_EQ(load(ptx + "// \xc3\xa9\n", &loaded), 218);
  CHECK_EQ(load(std::string(ptx).replace(ptx.find(".version 8.4"), 12, ".version 99.0"), &loaded), 222);
  CHECK_EQ(load(ptx + "\r\n", &loaded), 0);

  raw::Entry found = nullptr;
  CHECK_EQ(code(api.module_get_function(&found, module, "absent")), 500);
  REQUIRE_EQ(code(api.module_get_function(&found, module, "axpy")), 0);
  std::size_t offset = 0;
  std::size_t size = 0;
  CHECK_EQ(code(api.func_get_param_info(found, 3, &offset, &size)), 0);
  CHECK_EQ(offset, 24);
  CHECK_EQ(size, 8);
  CHECK_EQ(code(api.func_get_param_info(found, 4, &offset, &size)), 1);
}

TEST_CASE_FIXTURE(RawDevice, "an empty capture gives a graph of no nodes, and a second begin is harmless") {
  CHECK_EQ(capturing([&] { CHECK_EQ(code(api.stream_begin_capture(stream, CaptureMode::local)), 401); }), 0);
  std::size_t nodes = 1;
  api.graph_get_nodes(graph, nullptr, &nodes);
  CHECK_EQ(nodes, 0);
}

TEST_CASE_FIXTURE(RawDevice, "calls that invalidate a capture") {
  REQUIRE_EQ(capturing([&] { launch(); }), 0);
  const raw::GraphExec executable = instantiated();
  const raw::Event before = event_on(stream);
  raw::Address address = 0;
  const auto invalidates = [&](int status, const auto& call) {
    CHECK_EQ(capturing([&] {
               CHECK_EQ(static_cast<int>(call()), status);
               CHECK_EQ(launch(), 901);
             }),
             901);
    CHECK_EQ(launch(), 0);
  };
  invalidates(900, [&] { return api.stream_synchronize(stream); });
  invalidates(900, [&] { return api.mem_alloc(&address, 4); });
  invalidates(900, [&] { return api.mem_free(word); });
  invalidates(900, [&] { return api.graph_launch(executable, stream); });
  invalidates(1, [&] { return launch(0); });
  invalidates(905, [&] { return api.stream_wait_event(stream, before, 0); });
}

TEST_CASE_FIXTURE(RawDevice, "a branch that is never joined fails the capture, and ends it on both streams") {
  const raw::Stream origin = stream;
  const raw::Stream branch = new_stream();
  CHECK_EQ(capturing([&] {
             api.stream_wait_event(branch, event_on(origin), 0);
             api.memset_d32_async(word, 0, 1, branch);
           }),
           904);
  for (raw::Stream each : {origin, branch}) {
    auto status = raw::CaptureStatus::active;
    api.stream_is_capturing(each, &status);
    CHECK(status == raw::CaptureStatus::none);
  }
}

TEST_CASE_FIXTURE(RawDevice, "stream-ordered memory inside a capture") {
  raw::Address address = 0;
  REQUIRE_EQ(code(api.mem_alloc_from_pool_async(&address, 4, pool, stream)), 0);
  CHECK_EQ(capturing([&] { CHECK_EQ(code(api.mem_free_async(address, stream)), 1); }), 0);
  CHECK_EQ(capturing([&] { CHECK_EQ(code(api.mem_alloc_from_pool_async(&address, 4, pool, stream)), 0); }),
           0);
  const raw::GraphExec executable = instantiated();
  CHECK_EQ(code(api.graph_launch(executable, stream)), 0);
  CHECK_EQ(code(api.graph_launch(executable, stream)), 1);
}

TEST_CASE_FIXTURE(RawDevice, "a captured upload reads ordinary host memory again at each replay") {
  int host = 1;
  REQUIRE_EQ(capturing([&] { api.memcpy_htod_async(word, &host, 4, stream); }), 0);
  host = 2;
  api.graph_launch(instantiated(), stream);
  CHECK_EQ(read_word(), 2);
}

TEST_CASE_FIXTURE(RawDevice,
                  "calls that a capture survives: loading, and anything else relaxed or on another thread") {
  const raw::Stream other = new_stream();
  const auto housekeeping = [&] {
    raw::Address address = 0;
    void* pinned = nullptr;
    raw::Module loaded = nullptr;
    CHECK_EQ(code(api.mem_alloc(&address, 4)), 0);
    CHECK_EQ(code(api.mem_free(address)), 0);
    CHECK_EQ(code(api.mem_alloc_from_pool_async(&address, 4, pool, other)), 0);
    CHECK_EQ(code(api.mem_free_async(address, other)), 0);
    CHECK_EQ(code(api.stream_synchronize(other)), 0);
    CHECK_EQ(code(api.mem_host_alloc(&pinned, 4096, 0)), 0);
    CHECK_EQ(code(api.mem_free_host(pinned)), 0);
    CHECK_EQ(load(ptx, &loaded), 0);
    CHECK_EQ(code(api.module_unload(loaded)), 0);
  };
  CHECK_EQ(capturing([&] {
             raw::Module loaded = nullptr;
             CHECK_EQ(load(ptx, &loaded), 0);
             std::jthread([&] {
               api.ctx_set_current(context);
               housekeeping();
             }).join();
             auto mode = CaptureMode::relaxed;
             api.thread_exchange_capture_mode(&mode);
             housekeeping();
             api.thread_exchange_capture_mode(&mode);
             CHECK_EQ(launch(), 0);
           }),
           0);
}

#ifndef _WIN32
TEST_CASE_FIXTURE(RawDevice, "a forked child cannot use the driver") {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(code(api.init(0)) == 3 && launch() == 3 ? 0 : 1);
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK_EQ(status, 0);
  CHECK_EQ(launch(), 0);
}
#endif

TEST_CASE_FIXTURE(RawDevice, "a fault shows at the next wait, and sticks") {
  if (test::ran_alone()) return;
  const raw::Address valid = std::exchange(word, 0);
  CHECK_EQ(launch(), 0);
  CHECK_EQ(code(api.stream_synchronize(stream)), 700);
  CHECK_EQ(launch(), 700);
  CHECK_EQ(code(api.mem_free(valid)), 700);
  CHECK_EQ(code(api.stream_destroy(stream)), 700);
}

// Kernels by C++ name, the other kinds of memory, identifying a GPU, and tracing.

#include <barecuda/context_limits.hpp>
#include <barecuda/dynamic_kernel.hpp>
#include <barecuda/growing_tensor.hpp>
#include <barecuda/managed_tensor.hpp>
#include <barecuda/registered_tensor.hpp>
#include <barecuda/texture.hpp>
#include <barecuda/trace_range.hpp>

#include <algorithm>

#include "machine.hpp"

TEST_CASE_FIXTURE(Machine, "a compressed template is found by its C++ name, with or without a signature") {
  const bc::Module module = gpu.load(StoredKernels::scale);
  const Tensor x = upload({1, 2});
  module.kernel<void(float*, const float*, float)>("image::scale<float>").launch(gpu, {.block = 2}, x, x, 3);
  expect(x, {3, 6});

  using Parameter = bc::DynamicKernel::Parameter;
  const bc::DynamicKernel scale(module, "image::scale<float>",
                                {{.kind = Parameter::Kind::writes, .type = bc::DType::f32},
                                 {.kind = Parameter::Kind::reads, .type = bc::DType::f32},
                                 {.kind = Parameter::Kind::value, .type = bc::DType::opaque, .bytes = 4}});
  const Floats factor{2};
  const std::vector<bc::DynamicKernel::Argument> arguments{x.any(), x.any(),
                                                           std::as_bytes(std::span(factor))};
  scale.launch(gpu, {.block = 2}, arguments);
  expect(x, {6, 12});
}

TEST_CASE_FIXTURE(Machine, "textures") {
  const auto fetch =
      gpu.load(StoredKernels::image).kernel<void(unsigned long long, float, float, float*)>("fetch");
  const Tensor texels = upload({0, 1, 2, 3, 4, 5, 6, 7}, {1, 8});
  const Tensor out = zeros({1});
  const auto read = [&](const bc::Texture& texture, float x) {
    fetch.launch(gpu, {.block = 1}, texture, x, 0.5F, out);
    return out.download(gpu)[0];
  };
  CHECK_EQ(read(bc::Texture::over(texels, {.filter = bc::TextureFilter::linear}), 3), 2.5F);

  using enum bc::TextureEdge;
  for (const auto& [edge, texel] : {std::pair{clamp, 7.0F}, {zero, 0.0F}, {wrap, 2.0F}, {mirror, 5.0F}}) {
    const bc::Texture copy = bc::Texture::copy_of(gpu, zeros({1, 8}),
                                                  bc::TextureOptions{.channels = 1,
                                                                     .filter = bc::TextureFilter::point,
                                                                     .edges = {edge, clamp, clamp},
                                                                     .normalized_coordinates = true,
                                                                     .normalized_values = false});
    copy.copy_from(gpu, texels);
    CHECK_EQ(read(copy, 1.3F), texel);
    gpu.stream().enqueue({reads(copy)}, [&](bc::NativeStream) { CHECK_NE(copy.native(), 0); });
  }
}

TEST_CASE_FIXTURE(Machine, "growing, managed and registered tensors") {
  auto cache = bc::GrowingTensor<float>::reserve(gpu, {1000, 2});
  cache.grow_to(gpu, 1);
  cache.view().fill(gpu, 1);
  cache.grow_to(gpu, 2);
  CHECK((cache.rows() == 2 && cache.capacity() == cache.reserved().shape()));
  expect(cache.view(), {1, 1, 0, 0});

  const auto managed = bc::ManagedTensor<float>::uninitialized(gpu, {1});
  managed.write()[0] = 3;
  managed.prefetch(gpu);
  ops::unary(gpu, ops::Unary::square, managed, managed.view());
  managed.prefetch_to_host(gpu);
  CHECK((managed.read()[0] == 9 && managed.ready()));

  Floats host{0, 0};
  const auto first = bc::RegisteredTensor<float>::of(gpu, std::span(host));
  first.fill(gpu, 4);
  CHECK_EQ(first.read()[1], 4);
  const auto owned = std::make_shared<Floats>(2, 5.0F);
  expect(bc::RegisteredTensor<float>::of(gpu, *owned, {1, 2}, owned), {5, 5});
}

TEST_CASE_FIXTURE(Machine, "a GPU's identity and limits") {
  CHECK_EQ(bc::find_gpu(gpu.info().uuid, simulator.options()), 0);
  CHECK_EQ(bc::find_gpu(gpu.info().pci_address, simulator.options()), 0);
  CHECK_FALSE(gpu.info().integrated);

  using enum bc::ContextLimit;
  CHECK_GE(bc::set_context_limit(gpu, stack_bytes, 4096), 4096);
  for (const bc::ContextLimit limit :
       {stack_bytes, printf_bytes, heap_bytes, l2_fetch_bytes, persisting_l2_bytes})
    CHECK_EQ(error_of([&] { (void)bc::context_limit(gpu, limit); }), "none");
}

TEST_CASE_FIXTURE(Machine, "a trace sees ranges and operations inside a graph") {
  CHECK((to_string(bc::Library::cupti) == "cupti" && to_string(bc::Library::nvtx) == "nvtx"));
  const Tensor x = upload({1, 2});
  const bc::CuptiSession session(gpu);
  gpu.capture([&] {
       const bc::TraceRange outer("model");
       const bc::TraceRange inner("layer", 3);
       ops::softmax(gpu, x, x);
     })
      .launch(gpu);
  const bc::Trace trace = session.take();
  const auto found = std::ranges::find(trace.work, "softmax", &bc::Trace::Work::operation);
  REQUIRE(found != trace.work.end());
  CHECK((found->range == "model/layer 3" && !found->shape.empty() && found->pass != 0));
  CHECK((trace.charged_us().size() == trace.work.size() && trace.notes.empty()));

  const bc::Gpu strict = bc::Gpu::open(0, bc::Profile::driver_only(), simulator.options());
  CHECK_EQ(error_of([&] { bc::enable_nvtx(strict); }), "forbidden");
}

// Each thread fetches the texel at its three coordinates, of which a texture of fewer axes uses the first.

template <class Texel, int Rank>
__global__ void sample(cudaTextureObject_t texture, const float* places, Texel* out) {
  const float* at = places + 3 * threadIdx.x;
  if constexpr (Rank == 0) out[threadIdx.x] = tex1Dfetch<Texel>(texture, static_cast<int>(at[0]));
  if constexpr (Rank == 1) out[threadIdx.x] = tex1D<Texel>(texture, at[0]);
  if constexpr (Rank == 2) out[threadIdx.x] = tex2D<Texel>(texture, at[0], at[1]);
  if constexpr (Rank == 3) out[threadIdx.x] = tex3D<Texel>(texture, at[0], at[1], at[2]);
}

template __global__ void sample<float4, 0>(cudaTextureObject_t, const float*, float4*);
template __global__ void sample<float4, 1>(cudaTextureObject_t, const float*, float4*);
template __global__ void sample<float4, 2>(cudaTextureObject_t, const float*, float4*);
template __global__ void sample<float4, 3>(cudaTextureObject_t, const float*, float4*);
template __global__ void sample<int4, 0>(cudaTextureObject_t, const float*, int4*);
template __global__ void sample<int4, 2>(cudaTextureObject_t, const float*, int4*);

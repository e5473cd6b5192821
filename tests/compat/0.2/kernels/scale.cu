namespace image {

template <class T>
__global__ void scale(T* y, const T* x, T a) {
  y[threadIdx.x] = a * x[threadIdx.x];
}

template __global__ void scale<float>(float*, const float*, float);

}  // namespace image

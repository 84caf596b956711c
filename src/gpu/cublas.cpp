#include "gpu/cublas.h"

#include <cublas_v2.h>

#include <algorithm>
#include <cstdlib>

#include "core/shared_library.h"
#include "gpu/check.h"
#include "gpu/context.h"

namespace gm::gpu {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary cublas(text("libcublas.so.", CUBLAS_VER_MAJOR).c_str(),
                                    "install cuBLAS, or add its folder to LD_LIBRARY_PATH");
  return cublas;
}

#define GM_CUBLAS_FUNCTION(name) library().function<decltype(name)>(#name)

struct Common {
  decltype(&cublasCreate_v2) create = GM_CUBLAS_FUNCTION(cublasCreate_v2);
  decltype(&cublasDestroy_v2) destroy = GM_CUBLAS_FUNCTION(cublasDestroy_v2);
  decltype(&cublasSetStream_v2) set_stream = GM_CUBLAS_FUNCTION(cublasSetStream_v2);
  decltype(&cublasSetWorkspace_v2) set_workspace = GM_CUBLAS_FUNCTION(cublasSetWorkspace_v2);
  decltype(&cublasSetMathMode) set_math_mode = GM_CUBLAS_FUNCTION(cublasSetMathMode);
  decltype(&cublasGetStatusString) status_string = GM_CUBLAS_FUNCTION(cublasGetStatusString);
};

template <class T>
struct Routines;

// Pedantic mode keeps NVIDIA_TF32_OVERRIDE and emulation variables from lowering the accuracy.
template <>
struct Routines<float> {
  decltype(&cublasSgemm_v2_64) gemm = GM_CUBLAS_FUNCTION(cublasSgemm_v2_64);
  decltype(&cublasSgemv_v2_64) gemv = GM_CUBLAS_FUNCTION(cublasSgemv_v2_64);
  decltype(&cublasSgemmStridedBatched_64) batch = GM_CUBLAS_FUNCTION(cublasSgemmStridedBatched_64);
  cublasMath_t math = CUBLAS_PEDANTIC_MATH;
};

// In double it also turns off the FP64 tensor cores, so it is used only against emulation.
template <>
struct Routines<double> {
  decltype(&cublasDgemm_v2_64) gemm = GM_CUBLAS_FUNCTION(cublasDgemm_v2_64);
  decltype(&cublasDgemv_v2_64) gemv = GM_CUBLAS_FUNCTION(cublasDgemv_v2_64);
  decltype(&cublasDgemmStridedBatched_64) batch = GM_CUBLAS_FUNCTION(cublasDgemmStridedBatched_64);
  cublasMath_t math = std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION") == nullptr
                          ? CUBLAS_DEFAULT_MATH
                          : CUBLAS_PEDANTIC_MATH;
};

const Common& common() {
  static const Common functions;
  return functions;
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? GM_OUT_OF_MEMORY : GM_DEVICE_ERROR,
       "cuBLAS failed while ", doing, ": ", common().status_string(status));
}

class BorrowedHandle {
 public:
  explicit BorrowedHandle(const Queue& queue)
      : owner_(queue.context().cublas_handles()), handle_(owner_.borrow(queue)) {}
  ~BorrowedHandle() { owner_.give_back(handle_); }
  BorrowedHandle(const BorrowedHandle&) = delete;
  BorrowedHandle& operator=(const BorrowedHandle&) = delete;
  cublasHandle_t get() const { return handle_.cublas; }
  bool roams() const { return !handle_.stream_id; }

 private:
  CublasHandles& owner_;
  CublasHandles::Handle handle_;
};

template <class T>
cublasOperation_t operation(const View<T>& view) {
  return view.column_major() ? CUBLAS_OP_N : CUBLAS_OP_T;
}

template <class T>
cublasStatus_t call(const Routines<T>& cublas, cublasHandle_t handle, const Product<T>& p) {
  if (p.batch > 1) {
    return cublas.batch(handle, operation(p.a), operation(p.b), p.m(), p.n(), p.k(), &p.alpha,
                        p.a.data, p.a.ld(), p.a.batch_step, p.b.data, p.b.ld(), p.b.batch_step,
                        &p.beta, p.c.data, p.c.ld(), p.c.batch_step, p.batch);
  }
  if (p.is_matrix_vector()) {
    const Product<T> v = p.with_column_vectors();
    const View<const T> a = v.a.stored();
    return cublas.gemv(handle, operation(v.a), a.rows, a.cols, &v.alpha, a.data, a.ld(),
                       v.b.lowest(), v.b.increment(), &v.beta, v.c.lowest(), v.c.increment());
  }
  return cublas.gemm(handle, operation(p.a), operation(p.b), p.m(), p.n(), p.k(), &p.alpha,
                     p.a.data, p.a.ld(), p.b.data, p.b.ld(), &p.beta, p.c.data, p.c.ld());
}

}  // namespace

CublasHandles::Handle CublasHandles::borrow(const Queue& queue) {
  constexpr int kMostDedicated = 8;  // each holds a workspace of 32 MiB
  std::optional<unsigned long long> id;
  if (!queue.capturing())
    gpu::check(cudaStreamGetId(queue.stream(), &id.emplace()), "examining the stream");
  const std::lock_guard lock(mutex_);
  const auto idle_one = [&] {
    return std::find_if(idle_.begin(), idle_.end(),
                        [&](const Handle& one) { return one.stream_id == id; });
  };
  if (idle_one() == idle_.end() && dedicated_ == kMostDedicated) id.reset();
  if (const auto found = idle_one(); found != idle_.end()) {
    const Handle handle = *found;
    idle_.erase(found);
    return handle;
  }
  Handle handle{nullptr, id};
  check(common().create(&handle.cublas), "starting");
  common().set_stream(handle.cublas, queue.stream());  // fails only for a null handle
  dedicated_ += id ? 1 : 0;
  return handle;
}

void CublasHandles::give_back(const Handle& handle) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(handle);
}

void CublasHandles::destroy_idle() {
  const std::lock_guard lock(mutex_);
  for (const Handle& handle : idle_) {
    common().destroy(handle.cublas);
    dedicated_ -= handle.stream_id ? 1 : 0;
  }
  idle_.clear();
}

template <class T>
void cublas_multiply(Queue& queue, const Product<T>& p) {
  static const Routines<T> cublas;
  const BorrowedHandle handle(queue);
  // The size that cuBLAS gives itself on Hopper.
  const int64_t bytes = handle.roams() ? std::min(int64_t{32} << 20, queue.scratch_left()) : 0;
  const Scratch workspace(queue, bytes);
  if (handle.roams()) {
    check(common().set_stream(handle.get(), queue.stream()), "taking the stream");
    check(common().set_workspace(handle.get(), workspace.data(), workspace ? bytes : 0),
          "taking its workspace");
  }
  check(common().set_math_mode(handle.get(), cublas.math), "setting its mode");
  check(call(cublas, handle.get(), p), "multiplying");
}

#define GM_INSTANTIATE(T) template void cublas_multiply(Queue&, const Product<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

std::string describe_cublas() {
  const auto property = [](libraryPropertyType type) {
    int value = 0;
    check(GM_CUBLAS_FUNCTION(cublasGetProperty)(type, &value), "giving its version");
    return value;
  };
  return text(property(MAJOR_VERSION), ".", property(MINOR_VERSION), ".", property(PATCH_LEVEL));
}

}  // namespace gm::gpu

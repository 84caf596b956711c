#include "gpu/cublas.h"

#include <cublas_v2.h>

#include <algorithm>
#include <cstdlib>

#include "core/shared_library.h"
#include "gpu/check.h"
#include "gpu/close_at_exit.h"
#include "gpu/context.h"

namespace gm::gpu {
namespace {

const SharedLibrary& library() {
  static const SharedLibrary cublas(text("libcublas.so.", CUBLAS_VER_MAJOR).c_str(),
                                    "install cuBLAS, or add its folder to LD_LIBRARY_PATH");
  return cublas;
}

// Looks only once, as each look searches the disk.
bool is_installed() {
  static const bool found = [] {
    try {
      library();
      return true;
    } catch (const Failure&) {
      return false;
    }
  }();
  return found;
}

#define GM_CUBLAS_FUNCTION(name) library().function<decltype(name)>(#name)

struct Common {
  decltype(&cublasCreate_v2) create = GM_CUBLAS_FUNCTION(cublasCreate_v2);
  decltype(&cublasSetStream_v2) set_stream = GM_CUBLAS_FUNCTION(cublasSetStream_v2);
  decltype(&cublasSetWorkspace_v2) set_workspace = GM_CUBLAS_FUNCTION(cublasSetWorkspace_v2);
  decltype(&cublasSetMathMode) set_math_mode = GM_CUBLAS_FUNCTION(cublasSetMathMode);
  decltype(&cublasGetStatusString) status_string = GM_CUBLAS_FUNCTION(cublasGetStatusString);
};

// The routines with 64-bit sizes. Those of the four types differ only in what their pointers point
// to.
template <class T>
struct Routines {
  using Op = cublasOperation_t;
  using GemmFunction = cublasStatus_t(cublasHandle_t, Op, Op, int64_t m, int64_t n, int64_t k,
                                      const T* alpha, const T* a, int64_t lda, const T* b,
                                      int64_t ldb, const T* beta, T* c, int64_t ldc);
  using BatchFunction = cublasStatus_t(cublasHandle_t, Op, Op, int64_t m, int64_t n, int64_t k,
                                       const T* alpha, const T* a, int64_t lda, long long stride_a,
                                       const T* b, int64_t ldb, long long stride_b, const T* beta,
                                       T* c, int64_t ldc, long long stride_c, int64_t batch);
  using GemvFunction = cublasStatus_t(cublasHandle_t, Op, int64_t m, int64_t n, const T* alpha,
                                      const T* a, int64_t lda, const T* x, int64_t incx,
                                      const T* beta, T* y, int64_t incy);
  // herk reads only the real parts of its scalars.
  using RankUpdateFunction = cublasStatus_t(cublasHandle_t, cublasFillMode_t, Op, int64_t n,
                                            int64_t k, const T* alpha, const T* a, int64_t lda,
                                            const T* beta, T* c, int64_t ldc);

  template <class Function>
  static Function* find(const char* name) {
    return library().function<Function>(
        text("cublas", std::toupper(kTypeLetter<T>, std::locale::classic()), name, "_64"));
  }
  GemmFunction* gemm = find<GemmFunction>("gemm_v2");
  BatchFunction* batch = find<BatchFunction>("gemmStridedBatched");
  GemvFunction* gemv = find<GemvFunction>("gemv_v2");
  RankUpdateFunction* syrk = find<RankUpdateFunction>("syrk_v2");
  RankUpdateFunction* herk = kIsComplex<T> ? find<RankUpdateFunction>("herk_v2") : nullptr;

  // Pedantic mode keeps NVIDIA_TF32_OVERRIDE and the emulation variables from lowering the
  // accuracy. In double it also turns off the FP64 tensor cores, so there it is used only against
  // emulation.
  cublasMath_t math =
      sizeof(Real<T>) == sizeof(double) && std::getenv("CUBLAS_EMULATE_DOUBLE_PRECISION") == nullptr
          ? CUBLAS_DEFAULT_MATH
          : CUBLAS_PEDANTIC_MATH;
};
static_assert(std::is_same_v<Routines<float>::GemmFunction, decltype(cublasSgemm_v2_64)>);
static_assert(
    std::is_same_v<Routines<float>::BatchFunction, decltype(cublasSgemmStridedBatched_64)>);
static_assert(std::is_same_v<Routines<float>::GemvFunction, decltype(cublasSgemv_v2_64)>);
static_assert(std::is_same_v<Routines<float>::RankUpdateFunction, decltype(cublasSsyrk_v2_64)>);

const Common& common() {
  static const Common functions;
  return functions;
}

void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? GM_OUT_OF_MEMORY : GM_DEVICE_ERROR,
       "cuBLAS failed while ", doing, ": ", common().status_string(status));
}

Gate cublas_gate;

unsigned long long id_of_stream(const Queue& queue) {
  if (queue.capturing()) return CublasHandles::kNoStream;
  unsigned long long id = CublasHandles::kNoStream - 1;  // for the legacy stream, without asking
  if (queue.stream() != nullptr)
    gpu::check(queue.context().driver().stream_id(queue.stream(), &id), "examining the stream");
  return id;
}

// False if there is no memory for the handle.
[[gnu::noinline]] bool set_up(CublasHandles::Handle& handle, Queue& queue, unsigned long long id,
                              std::optional<Scratch>& workspace) {
  if (handle.cublas == nullptr) {
    cublasHandle_t made = nullptr;
    const cublasStatus_t status = common().create(&made);
    // A full GPU gives either.
    if (status == CUBLAS_STATUS_ALLOC_FAILED || status == CUBLAS_STATUS_NOT_INITIALIZED)
      return false;
    check(status, "starting");
    handle.cublas = made;
  }
  // This also gives the handle its own workspace back.
  check(common().set_stream(handle.cublas, queue.stream()), "taking the stream");
  handle.set_up_for = handle.owner == id ? id : CublasHandles::kNoStream;
  if (handle.set_up_for != CublasHandles::kNoStream) return true;
  // The size that cuBLAS gives itself on Hopper.
  const int64_t bytes = std::min(int64_t{32} << 20, queue.scratch_left());
  workspace.emplace(queue, bytes);
  check(common().set_workspace(handle.cublas, workspace->data(), *workspace ? bytes : 0),
        "taking its workspace");
  return true;
}

cublasOperation_t flag(BlasOp op) {
  return std::array{CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C}.at(static_cast<int>(op));
}

template <class T>
cublasStatus_t call_gemm(const Routines<T>& cublas, cublasHandle_t handle, const T& alpha,
                         const T& beta, const Product<T>& p) {
  const BlasMatrix a(p.a);
  const BlasMatrix b(p.b);
  if (p.batch > 1) {
    return cublas.batch(handle, flag(a.op), flag(b.op), p.m(), p.n(), p.k(), &alpha, a.data, a.ld,
                        p.a.batch_step, b.data, b.ld, p.b.batch_step, &beta, p.c.data, p.c.ld(),
                        p.c.batch_step, p.batch);
  }
  return cublas.gemm(handle, flag(a.op), flag(b.op), p.m(), p.n(), p.k(), &alpha, a.data, a.ld,
                     b.data, b.ld, &beta, p.c.data, p.c.ld());
}

template <class T>
cublasStatus_t multiply_rectangle(const Routines<T>& cublas, cublasHandle_t handle,
                                  const Product<T>& product) {
  // cuBLAS's complex type has a stricter alignment, which its host code may rely on.
  alignas(sizeof(T)) const T alpha = product.alpha;
  alignas(sizeof(T)) const T beta = product.beta;
  if (const std::optional<Gemv<T>> v = as_standard_gemv(product)) {
    return cublas.gemv(handle, flag(v->a.op), v->a.rows, v->a.cols, &alpha, v->a.data, v->a.ld,
                       v->x, v->incx, &beta, product.c.lowest(), product.c.increment());
  }
  if (is_standard_gemm(product)) return call_gemm(cublas, handle, alpha, beta, product);
  return call_gemm(cublas, handle, alpha, beta, product.transposed());
}

template <class T>
cublasStatus_t multiply_square(const Routines<T>& cublas, cublasHandle_t handle,
                               const Product<T>& p) {
  alignas(sizeof(T)) const T alpha = p.alpha;
  alignas(sizeof(T)) const T beta = p.beta;
  const BlasMatrix a = rank_update_factor(p);
  return (p.c.region.real_diagonal ? cublas.herk : cublas.syrk)(
      handle, p.c.region.is_lower() ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER, flag(a.op),
      p.n(), p.k(), &alpha, a.data, a.ld, &beta, p.c.data, p.c.ld());
}

}  // namespace

CublasHandles::Handle& CublasHandles::lock_one(unsigned long long stream_id) {
  const auto is_or_becomes_its_own = [stream_id](Handle& handle) {
    unsigned long long owner = handle.owner;
    return owner == stream_id ||
           (owner == kNoStream && handle.owner.compare_exchange_strong(owner, stream_id));
  };
  if (stream_id != kNoStream) {
    Handle* const own = std::find_if(handles_.begin(), handles_.end(), is_or_becomes_its_own);
    if (own != handles_.end() && own->mutex.try_lock()) return *own;
  }
  for (Handle& handle : handles_) {
    if (handle.mutex.try_lock()) return handle;
  }
  Handle& any = handles_[stream_id % handles_.size()];
  any.mutex.lock();
  return any;
}

void CublasHandles::forget_streams() {
  for (Handle& handle : handles_) handle.owner = kNoStream;
}

template <class T>
bool cublas_multiply(Queue& queue, const Product<T>& p) {
  if (!is_installed() || cublas_gate.is_closed() || !cublas_gate.try_enter()) return false;
  const Inside inside(cublas_gate);
  static const Routines<T> cublas;
  const unsigned long long id = id_of_stream(queue);
  CublasHandles::Handle& handle = queue.context().cublas_handles().lock_one(id);
  const std::lock_guard lock(handle.mutex, std::adopt_lock);
  std::optional<Scratch> workspace;
  const bool ready =
      id != CublasHandles::kNoStream && handle.set_up_for == id && handle.owner == id;
  if (!ready && !set_up(handle, queue, id, workspace)) return false;
  check(common().set_math_mode(handle.cublas, cublas.math), "setting its mode");
  for_each_piece(
      p,
      [&](const Product<T>& piece) {
        check(multiply_rectangle(cublas, handle.cublas, piece), "multiplying");
      },
      [&](const Product<T>& piece) {
        check(multiply_square(cublas, handle.cublas, piece), "multiplying");
      });
  close_at_exit<cublas_gate, T>();  // cuBLAS may register more handlers as it is first used
  return true;
}

#define GM_INSTANTIATE(T) template bool cublas_multiply(Queue&, const Product<T>&);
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

// Calls libgpumat as a plan says, in the order of the arrays' streams.
#pragma once
#include "python/native/array.h"

namespace gm::python {

using Arrays = ForEachOperand<const Array*>;

struct Scalar {
  double real, imaginary;

  bool is_zero() const { return real == 0 && imaginary == 0; }
};

// Queues the work if its GPU arrays share a stream. Otherwise it waits before and after.
gm_status run(Operation operation, const Plan& plan, const Arrays& arrays, Scalar alpha,
              Scalar beta);

// While it lives, the thread's stream is another. C code in the same thread keeps its own.
class OnStream {
 public:
  explicit OnStream(Stream stream) {
    if (stream == kOnHost) return;
    gm_set_stream(stream == kUnknownStream ? nullptr : reinterpret_cast<void*>(stream));
  }
  ~OnStream() { gm_set_stream(callers_); }
  OnStream(const OnStream&) = delete;
  OnStream& operator=(const OnStream&) = delete;

 private:
  void* callers_ = gm_get_stream();
};

// Calls libgpumat with the GIL released, and turns the status into an exception.
bool check(gm_status status);
template <class Function>
bool call_library(Function function) {
  PyThreadState* state = PyEval_SaveThread();
  const gm_status status = function();
  PyEval_RestoreThread(state);
  return check(status);
}

// gpumat.Error.
inline PyObject* library_error = nullptr;

}  // namespace gm::python

#include "cli/peers.h"

#include "harness/device.h"
#include "harness/peers.h"

namespace gm::cli {
namespace {

namespace device = harness::device;

template <class T>
Work queued_cublas(const Case& c, const Operands<T>& p) {
  using Cublas = harness::Cublas<T>;
  if (c.is_product()) {
    return [product = Product<T>{p}] { Cublas::run(product); };
  }
  if (!harness::is_plain_vector_work(p)) return {};
  if (c.is_dot()) return [p] { Cublas::run(Dot<T>{p}); };
  if (p.a.conjugated || p.b.conjugated) return {};
  return [p] { Cublas::run(Hadamard<T>{p}); };
}

template <class T>
Work cublas(const Case& c, const Call<T>& call) {
  Work queued = queued_cublas(c, call.operands());
  if (!queued || c.memory == Memory::kDevice) return queued;
  return [queued] {
    queued();
    device::wait();
  };
}

template <class T>
Work openblas(const Case& c, const Operands<T>& p) {
  using OpenBlas = harness::OpenBlas<T>;
  if (c.is_product()) {
    return [product = Product<T>{p}] { OpenBlas::run(product); };
  }
  if (!c.is_dot() || !harness::is_plain_vector_work(p)) return {};
  return [p] { OpenBlas::run(Dot<T>{p}); };
}

template <class T>
Work copy_and_cublas(const Case& c, const Call<T>& call, Workspace& workspace) {
  const Call<T> on_gpu(c, workspace.arrays<T>(Memory::kDevice, c));
  const Work multiply = queued_cublas(c, on_gpu.operands());
  if (!multiply) return {};
  std::vector<size_t> inputs{0};
  if (!c.is_rank_update()) inputs.push_back(1);
  // The other triangle has to come back as it was.
  if (c.beta != 0 || c.is_rank_update()) inputs.push_back(2);
  return [call, on_gpu, multiply, inputs] {
    for (const size_t array : inputs) {
      device::queue_copy(on_gpu.lowest(array), call.lowest(array), call.bytes(array));
    }
    multiply();
    device::queue_copy(call.lowest(2), on_gpu.lowest(2), call.bytes(2));
    device::wait();
  };
}

}  // namespace

template <class T>
Work peer_work(Peer peer, const Case& c, const Call<T>& call, Workspace& workspace) {
  if (harness::is_on_gpu(c.memory)) return peer == Peer::kCublas ? cublas(c, call) : Work{};
  if (peer == Peer::kOpenBlas) return openblas(c, call.operands());
  if (peer == Peer::kCublas || !device::has_gpu()) return {};
  if (peer == Peer::kCopyCublas) return copy_and_cublas(c, call, workspace);
  if (c.routine != Routine::kGemm || c.batch > 1) return {};
  return [product = Product<T>{call.operands()}] { harness::Cublas<T>::run_xt(product); };
}

#define GM_INSTANTIATE(T) template Work peer_work(Peer, const Case&, const Call<T>&, Workspace&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm::cli

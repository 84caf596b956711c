// What a user would call in place of the library.
#pragma once
#include "cli/call.h"
#include "cli/timing.h"
#include "cli/workspace.h"

namespace gm::cli {

enum class Peer : uint8_t { kCublas, kOpenBlas, kCopyCublas, kCublasXt };
inline constexpr std::array kPeerNames{"cublas", "openblas", "copy+cublas", "cublasxt"};

// The peer's way to do the call, or nothing if it has none for that routine, layout or memory.
// Like the library, it returns with the result in place unless the arrays are in device memory.
template <class T>
Work peer_work(Peer peer, const Case& c, const Call<T>& call, Workspace& workspace);

}  // namespace gm::cli

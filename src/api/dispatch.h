// The path of every routine: normalise, route, run.
#pragma once
#include <variant>

#include "api/call.h"
#include "core/normalise.h"

namespace gm {

template <class Problem>
void dispatch(const char* routine, const Problem& p);

void dispatch(const char* routine, const NothingToDo& nothing);

// `normalise` returns the Normalised form of the call's arguments. Inlining all of it keeps the
// views in registers, which matters to a small call.
template <class Normalise>
[[gnu::flatten]] gm_status submit(const char* routine, Normalise normalise) noexcept {
  this_thread.route = "";
  this_thread.receipt = {};
  this_thread.why_declined = nullptr;
  const gm_status status = guarded(routine, [&] {
    std::visit([routine](const auto& p) { dispatch(routine, p); }, normalise());
  });
  // Declining is common, and an exception would take microseconds.
  const char* why_declined = this_thread.why_declined;
  return why_declined == nullptr ? status : record_error(routine, GM_DECLINED, why_declined);
}

}  // namespace gm

// The width of the panels in which ScaLAPACK's products work.
#pragma once

namespace gm::dropin {

inline constexpr const char* kPanelVariable = "GPUMAT_PANEL";

// ScaLAPACK's own 32 gives products too thin to repay copying C to the GPU.
inline constexpr int kDefaultPanel = 1024;
inline constexpr int kWidestPanel = 16384;

}  // namespace gm::dropin

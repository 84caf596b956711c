// Counts of where calls went. `gpumat run --report` puts them in a file that each process maps, so
// they cover child processes and outlive a crash.
#pragma once
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>

namespace gm::dropin {

inline constexpr const char* kTallyVariable = "GPUMAT_TALLY";  // holds the file's path

// A file of zeros is an empty tally. No process ever waits for another.
struct Tally {
  struct Row {
    std::atomic<uint64_t> key;  // 0 while the row is free
    std::atomic<uint64_t> calls;
    std::atomic<double> flops;
    bool on_gpu;
    std::array<char, 8> routine;
    std::array<char, 216> why;  // the kernel, or the reason for staying on the host
  };

  std::atomic<uint64_t> processes;  // that loaded the drop-in
  std::array<Row, 256> rows;

  void add(const char* routine, bool on_gpu, const char* why, double flops) {
    Row& row = row_for(routine, on_gpu, why);
    row.calls.fetch_add(1, std::memory_order_relaxed);
    for (double sum = row.flops; !row.flops.compare_exchange_weak(sum, sum + flops);) {
    }
  }

 private:
  static uint64_t hash(uint64_t sum, const char* text) {  // FNV-1a
    for (; *text != '\0'; ++text) sum = (sum ^ static_cast<uint8_t>(*text)) * 0x100000001b3;
    return sum;
  }

  Row& row_for(const char* routine, bool on_gpu, const char* why) {
    const uint64_t key = hash(hash(0xcbf29ce484222325, routine), why) | 1;
    for (Row& row : rows) {
      uint64_t found = row.key;
      if (found == 0 && row.key.compare_exchange_strong(found, key)) {
        row.on_gpu = on_gpu;
        std::strncpy(row.routine.data(), routine, row.routine.size() - 1);
        std::strncpy(row.why.data(), why, row.why.size() - 1);
        return row;
      }
      if (found == key) return row;
    }
    return rows.back();  // there are more rows than routines times reasons
  }
};

}  // namespace gm::dropin

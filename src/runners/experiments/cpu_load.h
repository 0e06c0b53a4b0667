#pragma once

#include <sched.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/error.h"

namespace testscope::runners {

// Creates CPU contention for the processes that the calling thread starts.
class CpuLoad {
 public:
  virtual ~CpuLoad() = default;

  // Makes later processes share one CPU with `busy_thread_count` busy loops, until Stop is called.
  virtual Status Start(int64_t busy_thread_count) = 0;
  virtual void Stop() = 0;

  // Returns the share of a CPU, from 0 to 1, that other programs leave to one thread at present.
  virtual double MeasureAvailableCpuShare() = 0;
};

// The load is confined to one CPU, so it is equally strong on every machine and leaves the other
// CPUs free. It consists of threads, which cannot outlive this process.
class BusyThreadLoad final : public CpuLoad {
 public:
  BusyThreadLoad() = default;
  BusyThreadLoad(const BusyThreadLoad&) = delete;
  ~BusyThreadLoad() override { Stop(); }

  Status Start(int64_t busy_thread_count) override;
  void Stop() override;
  double MeasureAvailableCpuShare() override;

 private:
  std::optional<cpu_set_t> previous_affinity_;
  std::vector<std::jthread> threads_;
};

// Returns one shell line that runs the shell line `command` under the same load. Its busy loops end
// when their shell does.
std::string FormatCommandUnderLoad(std::string_view command, int64_t busy_thread_count);

}  // namespace testscope::runners

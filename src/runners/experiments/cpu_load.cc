#include "runners/experiments/cpu_load.h"

#include <algorithm>
#include <chrono>
#include <ctime>

#include "base/file_descriptor.h"
#include "base/format.h"
#include "runners/arguments.h"

namespace testscope::runners {
namespace {

int FindFirstCpu(const cpu_set_t& affinity) {
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &affinity)) return cpu;
  }
  return 0;
}

std::chrono::duration<double> GetThreadCpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Status BusyThreadLoad::Start(int64_t busy_thread_count) {
  Stop();
  cpu_set_t affinity{};
  if (sched_getaffinity(0, sizeof(affinity), &affinity) != 0)
    return MakeErrnoError("cannot read the CPU affinity");
  cpu_set_t one_cpu{};
  CPU_SET(FindFirstCpu(affinity), &one_cpu);
  // New threads and processes inherit the affinity of this thread.
  if (sched_setaffinity(0, sizeof(one_cpu), &one_cpu) != 0)
    return MakeErrnoError("cannot set the CPU affinity");
  previous_affinity_ = affinity;
  for (int64_t i = 0; i < busy_thread_count; ++i) {
    threads_.emplace_back([](const std::stop_token& stop_token) {
      while (!stop_token.stop_requested()) {
      }
    });
  }
  return {};
}

void BusyThreadLoad::Stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  if (previous_affinity_) sched_setaffinity(0, sizeof(cpu_set_t), &*previous_affinity_);
  previous_affinity_.reset();
}

double BusyThreadLoad::MeasureAvailableCpuShare() {
  // This spans many time slices, and two periods of a container's CPU quota.
  constexpr auto kSampleDuration = std::chrono::milliseconds(200);
  const auto start_cpu_time = GetThreadCpuTime();
  const auto start_time = std::chrono::steady_clock::now();
  auto now = start_time;
  while (now - start_time < kSampleDuration) now = std::chrono::steady_clock::now();
  return std::min(1.0, (GetThreadCpuTime() - start_cpu_time) / (now - start_time));
}

std::string FormatCommandUnderLoad(std::string_view command, int64_t busy_thread_count) {
  cpu_set_t affinity{};
  sched_getaffinity(0, sizeof(affinity), &affinity);
  // The loops must not hold the caller's pipes open, or it would not reap their shell.
  const std::string script =
      Format("for i in $(seq {}); do while kill -0 $$; do :; done >/dev/null 2>&1 & done; {}",
             busy_thread_count, command);
  return Format("taskset -c {} sh -c {}", FindFirstCpu(affinity), QuoteShellWord(script));
}

}  // namespace testscope::runners

#include "base/parallel.h"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace testscope {

void RunInParallel(size_t task_count, size_t result_count,
                   const std::function<void(TaskCounter&)>& worker) {
  constexpr size_t kResultsPerThread = 200'000;
  constexpr size_t kMaxThreads = 8;
  const size_t thread_count = std::min({task_count, result_count / kResultsPerThread, kMaxThreads,
                                        size_t{std::thread::hardware_concurrency()}});
  TaskCounter tasks(task_count);
  // A future waits for its thread when it is destroyed, and passes on an exception.
  std::vector<std::future<void>> other_workers;
  for (size_t i = 1; i < thread_count; ++i)
    other_workers.push_back(std::async(std::launch::async, [&] { worker(tasks); }));
  worker(tasks);
  for (std::future<void>& other_worker : other_workers) other_worker.get();
}

Status ForEachInParallel(size_t task_count, size_t result_count,
                         const std::function<Status(size_t task_index)>& task) {
  std::vector<Status> statuses(task_count);
  RunInParallel(task_count, result_count, [&](TaskCounter& counter) {
    while (const auto index = counter.ClaimNext()) statuses[*index] = task(*index);
  });
  for (Status& status : statuses) TRY(std::move(status));
  return {};
}

void RunTasksInParallel(size_t result_count, std::initializer_list<std::function<void()>> tasks) {
  RunInParallel(tasks.size(), result_count, [&](TaskCounter& counter) {
    while (const auto index = counter.ClaimNext()) tasks.begin()[*index]();
  });
}

}  // namespace testscope

#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>

#include "base/error.h"

namespace testscope {

// Distributes the task indexes in [0, task_count), each to exactly one caller. Thread-safe.
class TaskCounter {
 public:
  explicit TaskCounter(size_t task_count) : task_count_(task_count) {}

  std::optional<size_t> ClaimNext() {
    const size_t task_index = next_index_++;
    return task_index < task_count_ ? std::optional(task_index) : std::nullopt;
  }

 private:
  size_t task_count_;
  std::atomic<size_t> next_index_ = 0;
};

// Runs `worker` on one or more threads and waits for them. The thread count scales with
// `result_count`, the amount of work measured in test results.
void RunInParallel(size_t task_count, size_t result_count,
                   const std::function<void(TaskCounter&)>& worker);

// Calls `task` for each index below `task_count` on the threads of RunInParallel. Returns the error
// with the lowest index.
Status ForEachInParallel(size_t task_count, size_t result_count,
                         const std::function<Status(size_t task_index)>& task);

// Runs each of `tasks` once on the threads of RunInParallel. They start in the given order.
void RunTasksInParallel(size_t result_count, std::initializer_list<std::function<void()>> tasks);

}  // namespace testscope

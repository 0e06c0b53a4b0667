#pragma once

#include <atomic>
#include <csignal>
#include <stop_token>
#include <thread>

namespace testscope::collector {

// During the lifetime of this object, SIGINT, SIGTERM and SIGHUP request a stop instead of
// terminating the process, and SIGPIPE is ignored, so that destructors run. Construct it before
// starting any other thread.
class InterruptHandler {
 public:
  InterruptHandler();
  InterruptHandler(const InterruptHandler&) = delete;
  ~InterruptHandler();

  std::stop_token token() const { return stop_source_.get_token(); }
  // Returns 128 plus the signal number, as shells report it, or 0 if no signal was received.
  int exit_code() const { return exit_code_; }

 private:
  sigset_t signals_{};
  sigset_t previous_mask_{};
  std::stop_source stop_source_;
  std::atomic<int> exit_code_ = 0;
  std::atomic<bool> closing_ = false;
  std::thread signal_thread_;
};

}  // namespace testscope::collector

#include "collector/runtime/interrupt_handler.h"

#include <pthread.h>

namespace testscope::collector {

InterruptHandler::InterruptHandler() {
  std::signal(SIGPIPE, SIG_IGN);
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  // SIGHUP is handled unless it is already ignored, as under nohup.
  if (struct sigaction hangup{};
      sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
    sigaddset(&signals_, SIGHUP);
  }
  pthread_sigmask(SIG_BLOCK, &signals_, &previous_mask_);
  signal_thread_ = std::thread([this] {
    for (int signal = 0; sigwait(&signals_, &signal) == 0 && !closing_;) {
      exit_code_ = 128 + signal;
      stop_source_.request_stop();
    }
  });
}

InterruptHandler::~InterruptHandler() {
  closing_ = true;
  pthread_kill(signal_thread_.native_handle(), SIGINT);
  signal_thread_.join();
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

}  // namespace testscope::collector

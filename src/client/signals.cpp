#include "client/signals.h"

#include <csignal>

namespace warren::client {

const std::atomic<bool>& stop_on_signals() {
  static std::atomic<bool> interrupted = false;
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  return interrupted;
}

}  // namespace warren::client

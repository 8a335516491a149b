#pragma once

#include <pthread.h>

#include <functional>
#include <string>
#include <thread>

namespace warren::runtime {

// The name shows in top, perf and debuggers.
inline std::thread start_thread(const std::string& name, std::function<void()> run) {
  constexpr std::size_t name_bytes_max = 15;
  return std::thread([shown = name.substr(0, name_bytes_max), run = std::move(run)] {
    ::pthread_setname_np(::pthread_self(), shown.c_str());
    run();
  });
}

}  // namespace warren::runtime

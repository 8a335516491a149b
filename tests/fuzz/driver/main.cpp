// libFuzzer's entry points. It ignores options that start with two dashes, and there are two:
//   --write-inputs=FOLDER  puts the starting inputs there first
//   --cpu-seconds=N        ends the run after that much CPU time, however busy the machine is

#include <csignal>
#include <ctime>
#include <fstream>
#include <span>

#include "fuzz/target.h"

namespace {

const warren::fuzz::Target& target = warren::fuzz::WARREN_FUZZ_TARGET;

void write_starting_inputs(const std::string& folder) {
  int number = 0;
  for (const std::string& input : target.starting_inputs()) {
    std::ofstream file(folder + "/start-" + std::to_string(++number), std::ios::binary);
    WARREN_CHECK(file << input << std::flush);
  }
}

// libFuzzer takes SIGUSR1 as a request to end in good order.
void end_after(std::time_t cpu_seconds) {
  sigevent event{.sigev_signo = SIGUSR1, .sigev_notify = SIGEV_SIGNAL};
  timer_t timer{};
  const itimerspec once{.it_value = {.tv_sec = cpu_seconds}};
  WARREN_CHECK(::timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
  WARREN_CHECK(::timer_settime(timer, 0, &once, nullptr) == 0);
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  warren::fuzz::quieten_log();
  for (const std::string_view argument : std::span(*arguments, *count)) {
    const std::string value(argument.substr(argument.find('=') + 1));
    if (argument.starts_with("--write-inputs=")) write_starting_inputs(value);
    if (argument.starts_with("--cpu-seconds=")) end_after(std::stol(value));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target.run({data, size});
  return 0;
}

#include "server/server.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <tuple>

#include "base/log.h"
#include "config/files.h"
#include "config/text.h"
#include "server/logs.h"
#include "server/node.h"

namespace warren::server {
namespace {

constexpr std::string_view server_usage = R"(Usage: warren server [-detached]

Runs one node, set up by rabbitmq.conf and the RABBITMQ_* variables.
SIGTERM or Ctrl-C stops it cleanly, and a second one at once. SIGHUP reopens its log file.

  -detached  Go on in the background once the node serves, or says what it waits for
)";

// Tells the node to stop at the first SIGINT or SIGTERM, and ends the process at the second.
// Reopens the log at SIGHUP. Make it before any other thread, which then inherits the blocked
// signals. Being blocked, they also reach a container's process 1.
class SignalWatch {
 public:
  SignalWatch(Node& node, const config::LogSettings& logs) {
    sigemptyset(&signals_);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, dismissal}) sigaddset(&signals_, number);
    ::pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    thread_ = std::thread([this, &node, &logs] {
      if (next_stop_signal(logs) == 0) return;
      node.request_stop();
      if (const int number = next_stop_signal(logs)) ::_exit(128 + number);
    });
  }
  ~SignalWatch() {
    dismissed_ = true;
    ::pthread_kill(thread_.native_handle(), dismissal);
    thread_.join();
  }

 private:
  static constexpr int dismissal = SIGUSR2;

  // Zero once dismissed.
  int next_stop_signal(const config::LogSettings& logs) {
    int number = 0;
    while (number != SIGINT && number != SIGTERM && !dismissed_) {
      ::sigwait(&signals_, &number);
      if (number == SIGHUP) std::ignore = reopen_logs(logs);
    }
    return dismissed_ ? 0 : number;
  }

  sigset_t signals_{};
  std::atomic<bool> dismissed_ = false;
  std::thread thread_;
};

// How a detached node tells the process that started it how its boot went.
class BootReport {
 public:
  // Returns in both processes: with its exit code in the one that started the node.
  std::optional<int> detach(const std::string& log_file) {
    int ends[2];
    const pid_t child = ::pipe2(ends, O_CLOEXEC) == 0 ? ::fork() : -1;
    if (child < 0) return print(failed + config::system_error("cannot detach").message);
    const config::Descriptor reading(ends[0]);
    config::Descriptor writing(ends[1]);
    if (child == 0) {
      pipe_ = std::move(writing);
      ::setsid();
      const config::Descriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
      for (const int stream : {0, 1, 2}) ::dup2(nothing.get(), stream);
      return std::nullopt;
    }
    writing = config::Descriptor();
    const auto report = config::read_small_file(reading, "the node's report");
    if (report && !report->empty()) return print(*report);
    return print(failed + fmt::format("the node ended while it was starting; see {}", log_file));
  }

  void send(bool success, const std::string& text) {
    const config::Descriptor pipe = std::move(pipe_);
    const std::string report = (success ? booted : failed) + text;
    if (pipe && ::write(pipe.get(), report.data(), report.size()) < 0) {
      log::warning("the process that started this node has gone");
    }
  }

 private:
  static constexpr char booted = '+';
  static constexpr char failed = '-';

  static int print(const std::string& report) {
    if (report.front() == booted) {
      fmt::print("{}\n", report.substr(1));
      return EXIT_SUCCESS;
    }
    log::error("{}", report.substr(1));
    return EXIT_FAILURE;
  }

  config::Descriptor pipe_;
};

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

Status start_logging(const config::Settings& settings) {
  WARREN_TRY(open_logs(settings.logs));
  log::info("Warren {} starts {} (shards: {}, data: {})", WARREN_VERSION, settings.node.full,
            settings.shard_count, settings.data_folder);
  for (const std::string& notice : settings.notices) log::warning("{}", notice);
  return {};
}

int run_node(bool detached) {
  ::umask(S_IRWXG | S_IRWXO);  // The log too is private, and the folders that are made for it.
  auto environment = config::Environment::load();
  auto settings = environment ? config::load_settings(*environment, detached) : environment.error();
  if (const Status ready = settings ? start_logging(*settings) : settings.error(); !ready) {
    log::error("{}", ready.error().message);
    return EX_CONFIG;
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_IGN);  // Reaps the orphans that fall to a container's process 1.
  raise_descriptor_limit();

  BootReport report;
  if (detached) {
    if (const auto code = report.detach(settings->logs.path.value_or(""))) return *code;
  }
  Node node(std::move(*environment), *settings,
            [&report](const std::string& news) { report.send(true, news); });
  const SignalWatch signals(node, settings->logs);
  const Status ended = node.run();
  if (ended) return EXIT_SUCCESS;
  log::error("{}", ended.error().message);
  report.send(false, ended.error().message);
  return EXIT_FAILURE;
}

}  // namespace

int run(const std::vector<std::string>& arguments) {
  bool detached = false;
  for (const std::string& argument : arguments) {
    if (argument == "--help" || argument == "-h") {
      fmt::print("{}", server_usage);
      return EXIT_SUCCESS;
    }
    if (argument != "-detached" && argument != "--detached") {
      fmt::print(stderr, "Error: unknown argument '{}'\n\n{}", argument, server_usage);
      return EX_USAGE;
    }
    detached = true;
  }
  return run_node(detached);
}

}  // namespace warren::server

#include "cli/children.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <fstream>

#include "config/files.h"
#include "config/text.h"

namespace warren::cli {
namespace {

[[noreturn]] void become_node(pid_t parent, const config::Environment& environment, int output) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != parent) ::_exit(EXIT_FAILURE);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);
  ::clearenv();
  for (const auto& [name, value] : environment.variables) ::setenv(name.c_str(), value.c_str(), 1);
  // By its own path, so that ps shows its name.
  std::array<char, PATH_MAX> program{};
  if (::readlink("/proc/self/exe", program.data(), program.size() - 1) > 0) {
    ::execl(program.data(), "warren", "server", nullptr);
  }
  std::perror("cannot run warren server");
  ::_exit(EXIT_FAILURE);
}

std::string last_line_of(const std::string& path) {
  constexpr std::streamoff tail_bytes = 4096;
  std::ifstream file(path, std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - tail_bytes, 0));
  std::string last;
  for (std::string line; std::getline(file, line);) last = line;
  return last;
}

}  // namespace

Children::Children() {
  sigemptyset(&signals_);
  for (const int number : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&signals_, number);
  ::sigprocmask(SIG_BLOCK, &signals_, nullptr);
}

Status Children::launch(const std::string& name, const config::Environment& environment,
                        const std::string& log_file) {
  const config::Descriptor output(
      ::open(log_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!output) return config::system_error("cannot write " + log_file);
  const pid_t parent = ::getpid();
  const pid_t pid = ::fork();
  if (pid < 0) return config::system_error("cannot start " + name);
  if (pid == 0) become_node(parent, environment, output.get());
  children_.push_back({name, log_file, pid});
  return {};
}

void Children::watch(Duration patience) {
  const timespec time{patience / 1s, (patience % 1s).count()};
  const int number = ::sigtimedwait(&signals_, nullptr, &time);
  if (number > 0 && number != SIGCHLD) ++interruptions_;
  std::erase_if(children_, [this](const Child& child) {
    int status = 0;
    if (::waitpid(child.pid, &status, WNOHANG) == 0) return false;
    report_end(child, status);
    return true;
  });
}

void Children::report_end(const Child& child, int status) {
  const bool signalled = WIFSIGNALED(status);
  // A node that is told to stop while it is being launched has no handler yet.
  if (stopping_ && (status == 0 || (signalled && WTERMSIG(status) == SIGTERM))) return;
  if (stopping_) stopped_cleanly_ = false;
  if (status == 0) {
    fmt::print("{} has stopped.\n", child.name);
  } else if (signalled) {
    fmt::print("{} was killed by signal {}. Its log is {}\n", child.name, WTERMSIG(status),
               child.log_file);
  } else {
    fmt::print("{} failed. Its log, {}, ends:\n  {}\n", child.name, child.log_file,
               last_line_of(child.log_file));
  }
}

bool Children::stop() {
  stopping_ = true;
  const int interruptions_before = interruptions_;
  while (!children_.empty()) {
    const pid_t pid = children_.back().pid;
    ::kill(pid, SIGTERM);
    while (!children_.empty() && children_.back().pid == pid) {
      if (interruptions_ > interruptions_before) ::kill(pid, SIGKILL);
      watch(1s);
    }
  }
  return stopped_cleanly_;
}

}  // namespace warren::cli

#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "config/environment.h"

namespace warren::cli {

// Nodes that run as children of this process, which has one thread. None outlives it, and Ctrl-C
// reaches only the parent.
class Children {
 public:
  Children();
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  // Runs `warren server`, with its output added to `log_file`.
  Status launch(const std::string& name, const config::Environment& environment,
                const std::string& log_file);
  // Waits for a signal, for at most `patience`, and reports each node that has ended.
  void watch(Duration patience);
  // Stops them cleanly, the last first. False if one failed. A second signal kills them.
  bool stop();

  std::size_t running() const { return children_.size(); }
  bool interrupted() const { return interruptions_ > 0; }

 private:
  struct Child {
    std::string name;
    std::string log_file;
    pid_t pid = 0;
  };
  void report_end(const Child& child, int status);

  sigset_t signals_{};
  std::vector<Child> children_;
  int interruptions_ = 0;
  bool stopping_ = false;
  bool stopped_cleanly_ = true;
};

}  // namespace warren::cli

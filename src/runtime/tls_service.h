#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "base/result.h"
#include "io/stream.h"
#include "runtime/log_limiter.h"
#include "runtime/tls_options.h"

namespace warren::runtime {

class TlsContext;

// Reads what a proxy sends ahead of the handshake. Returns its size, or zero until all of it has
// come, and fails once the input is too long to be one.
using ReadPreface = std::function<Result<std::size_t>(std::string_view, io::Endpoints&)>;

// What a node's TLS connections share. Any thread may call it. A thread of its own watches the
// certificate files, so that no loop ever waits for them.
class TlsService {
 public:
  static Result<std::shared_ptr<TlsService>> start(TlsOptions options, ReadPreface read_preface,
                                                   Duration watch_interval = 1s);
  TlsService(TlsOptions options, ReadPreface read_preface)
      : options_(std::move(options)), read_preface_(std::move(read_preface)) {}
  ~TlsService();

  const TlsOptions& options() const { return options_; }
  // Empty if no preface is expected.
  const ReadPreface& read_preface() const { return read_preface_; }
  // From the newest files that were good.
  std::shared_ptr<const TlsContext> context();
  void report_failure(const io::Endpoints& ends, std::string_view cause, Instant now);

 private:
  // Returns whether the files had changed since they were last loaded.
  Result<bool> load_if_changed();
  void watch(Duration interval);

  const TlsOptions options_;
  const ReadPreface read_preface_;
  std::string loaded_stamp_;

  std::mutex mutex_;  // For the members of this block.
  std::shared_ptr<const TlsContext> context_;
  LogLimiter log_limiter_;
  std::size_t unreported_failures_ = 0;
  bool stopping_ = false;

  std::condition_variable stop_requested_;
  std::thread watcher_;
};

}  // namespace warren::runtime

#include "runtime/tls_service.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/log.h"
#include "runtime/named_thread.h"
#include "runtime/sockets.h"
#include "runtime/tls_certificates.h"

namespace warren::runtime {
namespace {

// Differs once the file has been written to or replaced, also behind a symbolic link.
std::string file_stamp(const std::string& path) {
  struct stat status {};
  if (path.empty() || ::stat(path.c_str(), &status) != 0) return "none;";
  return fmt::format("{} {} {} {}.{};", status.st_dev, status.st_ino, status.st_size,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace

Result<std::shared_ptr<TlsService>> TlsService::start(TlsOptions options, ReadPreface read_preface,
                                                      Duration watch_interval) {
  auto service = std::make_shared<TlsService>(std::move(options), std::move(read_preface));
  WARREN_TRY(service->load_if_changed());
  service->watcher_ = start_thread(
      "certificates", [self = service.get(), watch_interval] { self->watch(watch_interval); });
  return service;
}

TlsService::~TlsService() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_requested_.notify_one();
  if (watcher_.joinable()) watcher_.join();
}

std::shared_ptr<const TlsContext> TlsService::context() {
  const std::lock_guard lock(mutex_);
  return context_;
}

void TlsService::report_failure(const io::Endpoints& ends, std::string_view cause, Instant now) {
  const std::lock_guard lock(mutex_);
  if (!log_limiter_.allows(now)) {
    ++unreported_failures_;
    return;
  }
  const std::size_t others = std::exchange(unreported_failures_, 0);
  log::warning(
      "closing the TLS connection from {}: {}{}", host_and_port(ends.peer_host, ends.peer_port),
      cause, others == 0 ? "" : fmt::format(" ({} more failed since the last such line)", others));
}

Result<bool> TlsService::load_if_changed() {
  std::string stamp = file_stamp(options_.certificate_file) + file_stamp(options_.key_file) +
                      file_stamp(options_.authorities_file);
  if (stamp == loaded_stamp_) return false;
  auto loaded = load_certificates(options_);
  WARREN_TRY(loaded);
  loaded_stamp_ = std::move(stamp);
  const std::lock_guard lock(mutex_);
  context_.swap(*loaded);
  return true;
}

// Bad files are tried again each time, since the cause may pass, but are reported once.
void TlsService::watch(Duration interval) {
  std::string reported;
  std::unique_lock lock(mutex_);
  while (!stop_requested_.wait_for(lock, interval, [this] { return stopping_; })) {
    lock.unlock();
    if (const Result<bool> changed = load_if_changed(); changed) {
      reported.clear();
      if (*changed) log::info("the TLS files have changed, and new connections use them");
    } else if (changed.error().message != reported) {
      reported = changed.error().message;
      log::warning("keeping the old TLS certificates: {}", reported);
    }
    lock.lock();
  }
}

}  // namespace warren::runtime

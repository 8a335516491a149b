#pragma once

#include <span>
#include <string>

#include "management/call.h"
#include "management/routes.h"
#include "runtime/log_limiter.h"

namespace warren::management {

// Takes the requests of one HTTP service to their handlers.
class Dispatcher {
 public:
  // Paths must start with `mount`, which stands for the routes' `root`.
  Dispatcher(Host& host, std::span<const Route> routes, std::string mount, std::string root = "")
      : host_(host), routes_(routes), mount_(std::move(mount)), root_(std::move(root)) {}

  // On the HTTP thread.
  void dispatch(io::HttpRequest request, io::HttpResponder respond);

 private:
  // Null if it has answered the call.
  const Route* find_route(Call& call) const;
  void admit(const CallPointer& call, const Route& route);
  void await_service(const CallPointer& call, const Route& route);
  void turn_away(Call& call, const Route& route, const Problem& problem);

  Host& host_;
  const std::span<const Route> routes_;
  const std::string mount_;
  const std::string root_;

  // These belong to the first shard.
  Instant patient_until_ = never;
  runtime::LogLimiter log_limiter_;
};

}  // namespace warren::management

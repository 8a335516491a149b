#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "definitions/records.h"
#include "io/stream.h"

namespace warren::session {

// Who is at the other end of a connection. The handshake fills it in.
struct Client {
  std::string name;  // "10.0.0.7:50312 -> 10.0.0.1:5672"
  definitions::Owner owner;
  io::Endpoints ends;
  WallMillis connected_at{};
  std::string user;
  definitions::PasswordHash password;  // As last seen. It tells this user from a later namesake.
  std::string vhost;
  std::string mechanism;
  amqp::Table properties;

  bool hears_login_failures = false;
  bool hears_cancels = false;
  bool hears_blocks = false;

  std::uint16_t channels_max = UINT16_MAX;
  std::uint16_t heartbeat_seconds = 0;
};

}  // namespace warren::session

#pragma once

#include <string_view>

// Notices to systemd. They do nothing unless it has started the process.
namespace warren::server::systemd {

// `status` is the line that `systemctl status` shows.
void tell_status(std::string_view status);
void tell_ready(std::string_view status);
void tell_stopping();

}  // namespace warren::server::systemd

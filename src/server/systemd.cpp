#include "server/systemd.h"

#include <systemd/sd-daemon.h>

#include "base/printable.h"

namespace warren::server::systemd {

void tell_status(std::string_view status) {
  ::sd_notifyf(0, "STATUS=%s", printable(status).c_str());
}

void tell_ready(std::string_view status) {
  ::sd_notifyf(0, "READY=1\nSTATUS=%s", printable(status).c_str());
}

void tell_stopping() {
  ::sd_notify(0, "STOPPING=1\nSTATUS=handing over its queues");
}

}  // namespace warren::server::systemd

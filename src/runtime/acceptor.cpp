#include "runtime/acceptor.h"

#include <cerrno>

#include "base/log.h"
#include "runtime/sockets.h"

namespace warren::runtime {

Acceptor::Acceptor(EventLoop& loop, Descriptor listening,
                   std::function<void(Descriptor)> on_accepted)
    : LoopSocket(loop), on_accepted_(std::move(on_accepted)) {
  if (!attach(std::move(listening))) log::error("cannot watch a listening socket, so it is closed");
  await(Readiness::readable);
}

void Acceptor::on_ready(Readiness /*readiness*/) {
  constexpr int accepts_per_turn_max = 64;
  for (int i = 0; i < accepts_per_turn_max; ++i) {
    Descriptor socket(::accept4(descriptor(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (socket) {
      on_accepted_(std::move(socket));
    } else if (errno == EAGAIN) {
      break;
    } else if (errno == EINVAL) {
      return retire();
    } else if (errno != ECONNABORTED) {
      return back_off(errno);
    }
  }
  await(Readiness::readable);
}

// Out of descriptors or memory. The callers wait in the socket's backlog meanwhile.
void Acceptor::back_off(int error) {
  if (log_limiter_.allows(loop().clock().now())) {
    log::warning("cannot accept connections on port {} for now: {}",
                 endpoints_of(descriptor()).local_port, errno_text(error));
  }
  start_timer(50ms);
}

}  // namespace warren::runtime

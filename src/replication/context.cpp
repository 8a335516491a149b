#include "replication/context.h"

namespace warren::replication {

void Context::send(NodeId to, LogId log, Token token, const Message& message) {
  postbox.send(view.home(to, log), io::Protocol::replication, log, token, message);
}

}  // namespace warren::replication

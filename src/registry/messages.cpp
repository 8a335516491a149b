#include "registry/messages.h"

namespace warren::registry {

void send(io::Postbox& postbox, io::Address to, Token token, const ToKeeper& message) {
  postbox.send(to, io::Protocol::to_keeper, token, message);
}

void send(io::Postbox& postbox, io::Address to, Token token, const FromKeeper& message) {
  postbox.send(to, io::Protocol::from_keeper, token, message);
}

}  // namespace warren::registry

#pragma once

#include <map>

#include "io/network.h"
#include "runtime/event_loop.h"
#include "runtime/wire_socket.h"

namespace warren::runtime {

class IncomingLink;
class OutgoingLink;

// The mailboxes of one node's loops.
using Mailboxes = std::map<ShardIndex, std::shared_ptr<Mailbox>>;

// One loop's ways to the other loops: mailboxes within its node, and links to and from others.
class Links final : public io::Network {
 public:
  Links(EventLoop& loop, io::Address self, const Mailboxes& mailboxes, const TlsContext& tls)
      : loop_(loop), self_(self), mailboxes_(mailboxes), tls_(tls) {}

  void send(io::Parcel parcel) override;
  void set_peers(const std::vector<io::Peer>& peers) override;
  void reconnect(NodeId node) override;

  // Takes over a connection whose hello has not been answered yet.
  void accept(io::Address from, WireConnection connection);
  void hurry(NodeId node);
  // Ends every link, for good.
  void close();

 private:
  friend class IncomingLink;

  void pass_on(io::Parcel parcel);
  OutgoingLink* link_to(NodeId node) const;

  EventLoop& loop_;
  const io::Address self_;
  const Mailboxes& mailboxes_;
  const TlsContext& tls_;
  std::map<NodeId, OutgoingLink*> outgoing_;
  std::map<io::Address, IncomingLink*> incoming_;
  bool closed_ = false;
};

}  // namespace warren::runtime

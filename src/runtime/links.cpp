#include "runtime/links.h"

#include <algorithm>

#include "base/log.h"
#include "runtime/greeting.h"
#include "runtime/outgoing_link.h"

namespace warren::runtime {

// The receiving end of another loop's OutgoingLink.
class IncomingLink final : public WireSocket {
 public:
  IncomingLink(EventLoop& loop, Links& links, io::Address from)
      : WireSocket(loop), links_(links), from_(from) {}

  void start(WireConnection connection) {
    connection.wire->limit_frames(link_unsent_bytes_max);
    connection.wire->send(acceptance_frame());
    open(std::move(connection));
  }

 private:
  void on_frame(Frame frame) override {
    io::Parcel parcel{.from = from_,
                      .to = {links_.self_.node, frame.shard},
                      .fields = std::move(frame.fields),
                      .attachments = std::move(frame.attachments)};
    if (parcel.to == links_.self_) return loop().deliver(std::move(parcel));
    links_.pass_on(std::move(parcel));
  }

  void on_broken(const WireError& error) override {
    if (error.fault != WireFault::closed) {
      log::warning("dropped a link from node {:016x}: {}", raw(from_.node), error.cause);
    }
    links_.incoming_.erase(from_);
    retire();
  }

  Links& links_;
  const io::Address from_;
};

void Links::send(io::Parcel parcel) {
  if (parcel.to.node == self_.node) return pass_on(std::move(parcel));
  if (OutgoingLink* link = link_to(parcel.to.node)) link->send(std::move(parcel));
}

void Links::pass_on(io::Parcel parcel) {
  const auto mailbox = mailboxes_.find(parcel.to.shard);
  if (mailbox != mailboxes_.end()) mailbox->second->put(std::move(parcel));
}

void Links::set_peers(const std::vector<io::Peer>& peers) {
  if (closed_) return;
  std::erase_if(outgoing_, [&peers](const auto& entry) {
    OutgoingLink& link = *entry.second;
    if (std::find(peers.begin(), peers.end(), link.peer()) != peers.end()) return false;
    link.retire();
    return true;
  });
  for (const io::Peer& peer : peers) {
    if (peer.node == self_.node || outgoing_.contains(peer.node)) continue;
    outgoing_[peer.node] = &loop_.add<OutgoingLink>(tls_, self_, peer);
  }
}

void Links::reconnect(NodeId node) {
  if (OutgoingLink* link = link_to(node)) link->reconnect();
}

void Links::hurry(NodeId node) {
  if (OutgoingLink* link = link_to(node)) link->hurry();
}

// Links from one address always come to the same loop, so ending the older one here is enough to
// keep its parcels from arriving after the newer one's.
void Links::accept(io::Address from, WireConnection connection) {
  auto& link = loop_.add<IncomingLink>(*this, from);
  if (IncomingLink* older = std::exchange(incoming_[from], &link)) older->retire();
  link.start(std::move(connection));
}

void Links::close() {
  set_peers({});
  closed_ = true;
  for (const auto& entry : std::exchange(incoming_, {})) entry.second->retire();
}

OutgoingLink* Links::link_to(NodeId node) const {
  const auto found = outgoing_.find(node);
  return found != outgoing_.end() ? found->second : nullptr;
}

}  // namespace warren::runtime

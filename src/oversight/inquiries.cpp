#include "oversight/inquiries.h"

#include <algorithm>
#include <iterator>
#include <variant>

namespace warren::oversight {
namespace {

using InquiryMessage = std::variant<Inquiry, Findings>;

}  // namespace

void Inquiries::ask(const Inquiry& inquiry, std::optional<NodeId> only, Duration patience,
                    std::function<void(Findings)> done) {
  const controller::Member* self = view_.member(postbox_.self().node);
  const Ticket ticket{self != nullptr ? self->incarnation : Incarnation{}, ++asked_};
  Pending& pending =
      pending_[ticket] = {.deadline = clock_.now() + patience, .done = std::move(done)};
  for (const controller::Member& member : view_.members()) {
    if (!view_.is_up(member.id) || only.value_or(member.id) != member.id) continue;
    for (const io::Address shard : view_.shards_of(member.id)) {
      postbox_.send(shard, io::Protocol::inquiry, ticket, InquiryMessage{inquiry});
      pending.awaited.insert(shard);
    }
  }
}

Findings Inquiries::carry_out(const Inquiry& inquiry) {
  if (!inquiry.reason_to_close) return {.connections = sessions_.report(inquiry.selection)};
  return {.closed = sessions_.close(inquiry.selection, *inquiry.reason_to_close)};
}

void Inquiries::on_message(io::Address from, Decoder& decoder) {
  Ticket ticket;
  InquiryMessage message;
  decoder(ticket, message);
  if (!decoder.ok()) return;
  if (const Inquiry* inquiry = std::get_if<Inquiry>(&message)) {
    return postbox_.send(from, io::Protocol::inquiry, ticket, InquiryMessage{carry_out(*inquiry)});
  }
  const auto pending = pending_.find(ticket);
  if (pending == pending_.end() || pending->second.awaited.erase(from) == 0) return;
  auto& part = std::get<Findings>(message);
  Findings& whole = pending->second.findings;
  whole.closed += part.closed;
  std::move(part.connections.begin(), part.connections.end(),
            std::back_inserter(whole.connections));
}

Instant Inquiries::end_turn() {
  Instant next = never;
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    Pending& pending = entry->second;
    std::erase_if(pending.awaited, [this](io::Address shard) { return !view_.is_up(shard.node); });
    if (!pending.awaited.empty() && clock_.now() < pending.deadline) {
      next = std::min(next, pending.deadline);
      ++entry;
      continue;
    }
    for (const io::Address shard : pending.awaited)
      pending.findings.silent_nodes.insert(shard.node);
    auto& connections = pending.findings.connections;
    std::sort(connections.begin(), connections.end(), [](const auto& left, const auto& right) {
      return std::tie(left.connected_at, left.id) < std::tie(right.connected_at, right.id);
    });
    pending.done(std::move(pending.findings));
    entry = pending_.erase(entry);
  }
  return next;
}

}  // namespace warren::oversight

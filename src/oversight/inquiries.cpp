#include "oversight/inquiries.h"

#include <algorithm>
#include <iterator>
#include <variant>

#include "oversight/observer.h"

namespace warren::oversight {
namespace {

using InquiryMessage = std::variant<Question, Bytes>;

}  // namespace

Findings findings_of(const Replies& replies) {
  Findings whole{.silent_nodes = replies.silent_nodes};
  auto& connections = whole.connections;
  replies.for_each<Findings>([&](NodeId /*node*/, Findings& part) {
    whole.closed += part.closed;
    std::move(part.connections.begin(), part.connections.end(), std::back_inserter(connections));
  });
  std::sort(connections.begin(), connections.end(), [](const auto& left, const auto& right) {
    return std::tie(left.connected_at, left.id) < std::tie(right.connected_at, right.id);
  });
  return whole;
}

void Inquiries::ask_each(const std::map<io::Address, Question>& questions, Duration patience,
                         Done done) {
  const controller::Member* self = view_.member(postbox_.self().node);
  const Ticket ticket{self != nullptr ? self->incarnation : Incarnation{}, ++asked_};
  Pending& pending =
      pending_[ticket] = {.deadline = clock_.now() + patience, .done = std::move(done)};
  for (const auto& [shard, question] : questions) {
    if (!can_answer(shard.node)) continue;
    postbox_.send(shard, io::Protocol::inquiry, ticket, InquiryMessage{question});
    pending.awaited.insert(shard);
  }
}

void Inquiries::ask_shards(const Question& question, std::optional<NodeId> only, Duration patience,
                           Done done) {
  std::map<io::Address, Question> questions;
  for (const controller::Member& member : view_.members()) {
    if (only.value_or(member.id) != member.id) continue;
    for (const io::Address shard : view_.shards_of(member.id)) questions.emplace(shard, question);
  }
  ask_each(questions, patience, std::move(done));
}

void Inquiries::ask_nodes(const Question& question, std::optional<NodeId> only, Duration patience,
                          Done done) {
  std::map<io::Address, Question> questions;
  for (const controller::Member& member : view_.members()) {
    if (only.value_or(member.id) == member.id) questions.emplace(io::Address{member.id}, question);
  }
  ask_each(questions, patience, std::move(done));
}

void Inquiries::ask(const Inquiry& inquiry, std::optional<NodeId> only, Duration patience,
                    std::function<void(Findings)> done) {
  ask_shards(inquiry, only, patience,
             [then = std::move(done)](const Replies& replies) { then(findings_of(replies)); });
}

void Inquiries::on_message(io::Address from, Decoder& decoder) {
  Ticket ticket;
  InquiryMessage message;
  decoder(ticket, message);
  if (!decoder.ok()) return;
  if (const Question* question = std::get_if<Question>(&message)) {
    return observer_.answer(from.node, *question, [this, from, ticket](const std::string& answer) {
      postbox_.send(from, io::Protocol::inquiry, ticket, InquiryMessage{Bytes::copy_of(answer)});
    });
  }
  const auto pending = pending_.find(ticket);
  if (pending == pending_.end() || pending->second.awaited.erase(from) == 0) return;
  pending->second.replies.parts.emplace_back(from.node, std::get<Bytes>(std::move(message)));
}

Instant Inquiries::end_turn() {
  Instant next = observer_.end_turn();
  for (auto entry = pending_.begin(); entry != pending_.end();) {
    Pending& pending = entry->second;
    std::erase_if(pending.awaited, [this](io::Address shard) { return !can_answer(shard.node); });
    if (!pending.awaited.empty() && clock_.now() < pending.deadline) {
      next = std::min(next, pending.deadline);
      ++entry;
      continue;
    }
    for (const io::Address shard : pending.awaited) pending.replies.silent_nodes.insert(shard.node);
    pending.done(std::move(pending.replies));
    entry = pending_.erase(entry);
    next = clock_.now();  // For whatever `done` has begun.
  }
  return next;
}

}  // namespace warren::oversight

#include "session/replies.h"

#include <fmt/core.h>

#include <charconv>
#include <optional>
#include <utility>
#include <variant>

#include "base/overloaded.h"
#include "message/well_formed.h"

namespace warren::session {
namespace {

// Then the node and the shard in hexadecimal, and a random key, with a dot after each number.
constexpr std::string_view address_prefix = "amq.rabbitmq.reply-to.";

struct Reply {
  std::string_view vhost;
  Batch message;
};
struct ReplyProbe {
  std::uint64_t ticket = 0;
  std::string_view vhost;
  std::string_view address;
};
struct ReplyProbeAnswer {
  std::uint64_t ticket = 0;
  bool is_open = false;
};
using ReplyMessage = std::variant<Reply, ReplyProbe, ReplyProbeAnswer>;

template <class Id>
bool take_id(std::string_view& text, Id& id) {
  std::underlying_type_t<Id> number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, 16);
  if (error != std::errc() || end == text.end() || *end != '.') return false;
  text = {end + 1, text.end()};
  id = Id{number};
  return true;
}

// A client may have made the address up: the network drops a parcel for a loop that is not there.
std::optional<io::Address> home_of(std::string_view address) {
  if (!Replies::is_address(address)) return std::nullopt;
  address.remove_prefix(address_prefix.size());
  io::Address home;
  if (!take_id(address, home.node) || !take_id(address, home.shard)) return std::nullopt;
  if (home.shard == control_shard) return std::nullopt;
  return home;
}

}  // namespace

bool Replies::is_address(std::string_view name) {
  return name.starts_with(address_prefix);
}

std::string Replies::open(std::string vhost, std::function<void(const Batch&)> receive) {
  const io::Address home = postbox_.self();
  std::string address =
      names_.make(fmt::format("{}{:x}.{:x}.", address_prefix, raw(home.node), raw(home.shard)));
  receivers_.emplace(address, Receiver{std::move(vhost), std::move(receive)});
  return address;
}

void Replies::send(std::string_view vhost, const MessageView& message) {
  const std::optional<io::Address> home = home_of(message.routing_key);
  if (!home) return;
  postbox_.send(*home, io::Protocol::reply, ReplyMessage(Reply{vhost, Batch::of({&message, 1})}));
}

void Replies::probe(std::string_view vhost, std::string_view address,
                    std::function<void(bool)> done) {
  constexpr Duration patience = 3s;
  const std::uint64_t ticket = next_ticket_++;
  waits_.emplace(ticket, Wait{clock_.now() + patience, std::move(done)});
  // This shard will deny a malformed address as it does any other that it does not know.
  postbox_.send(home_of(address).value_or(postbox_.self()), io::Protocol::reply,
                ReplyMessage(ReplyProbe{ticket, vhost, address}));
}

void Replies::on_message(io::Address from, Decoder& decoder) {
  ReplyMessage message;
  decoder(message);
  if (!decoder.ok()) return;
  const auto on_reply = [&](const Reply& reply) {
    if (!is_well_formed(reply.message)) return decoder.fail();
    const Receiver* receiver = find(reply.vhost, (*reply.message.begin()).routing_key);
    if (receiver != nullptr) receiver->receive(reply.message);
  };
  const auto on_probe = [this, from](const ReplyProbe& probe) {
    const bool is_open = find(probe.vhost, probe.address) != nullptr;
    postbox_.send(from, io::Protocol::reply, ReplyMessage(ReplyProbeAnswer{probe.ticket, is_open}));
  };
  const auto on_answer = [this](const ReplyProbeAnswer& got) { answer(got.ticket, got.is_open); };
  std::visit(Overloaded{on_reply, on_probe, on_answer}, message);
}

Instant Replies::expire_probes() {
  while (!waits_.empty()) {
    const auto& [ticket, wait] = *waits_.begin();
    if (wait.until > clock_.now()) return wait.until;
    answer(ticket, false);
  }
  return never;
}

const Replies::Receiver* Replies::find(std::string_view vhost, std::string_view address) const {
  const auto found = receivers_.find(address);
  return found != receivers_.end() && found->second.vhost == vhost ? &found->second : nullptr;
}

void Replies::answer(std::uint64_t ticket, bool is_open) {
  if (const auto wait = waits_.extract(ticket)) wait.mapped().done(is_open);
}

}  // namespace warren::session

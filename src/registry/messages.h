#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "amqp/error.h"
#include "definitions/request.h"
#include "io/postbox.h"
#include "registry/record_set.h"
#include "replication/messages.h"

// Between every shard and the keeper, which is the primary of the definitions' log.
// Each message is a Token and a ToKeeper or a FromKeeper.
namespace warren::registry {

using replication::Index;
using replication::Token;

// Opens a conversation, and ends any earlier one. Unanswered requests are repeated after the first
// Update.
struct Subscribe {
  std::uint64_t view_index = 0;
  Epoch epoch{};
  IdSet have;
};

// The upper bits of `number` are the sender's incarnation, so it only ever rises.
struct Submit {
  std::uint64_t number = 0;
  std::uint64_t oldest_unanswered = 0;
  definitions::Request request;
};

struct Applied {
  Index index = 0;
};

// Committed changes, to be applied once the shard's view has reached `view_index`.
struct Update {
  Index index = 0;
  std::uint64_t view_index = 0;
  bool is_counted = false;  // From now on no change returns before this shard has applied it.
  bool is_whole = false;    // No definition has ever been lost to damage.
  Revision revision;
};

// Every serving shard has applied this much.
struct Stable {
  Index index = 0;
};

struct Done {
  std::uint64_t number = 0;
  std::optional<amqp::Error> error;
};

// Messages from the keeper may have been lost.
struct Resubscribe {};

using ToKeeper = std::variant<Subscribe, Submit, Applied>;
using FromKeeper = std::variant<Update, Stable, Done, Resubscribe>;

void send(io::Postbox& postbox, io::Address to, Token token, const ToKeeper& message);
void send(io::Postbox& postbox, io::Address to, Token token, const FromKeeper& message);

}  // namespace warren::registry

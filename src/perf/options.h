#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "amqp/table.h"
#include "base/result.h"
#include "base/time.h"
#include "client/uri.h"
#include "perf/stamp.h"

namespace warren::perf {

using client::Uri;

enum class Routing : std::uint8_t { default_exchange, direct, fanout, topic, headers };
enum class Replies : std::uint8_t { none, queue, direct };

// Checked, and with every default filled in. A limit of zero is no limit.
struct Options {
  std::vector<Uri> publisher_uris;
  std::vector<Uri> consumer_uris;
  std::uint16_t heartbeat_seconds = 60;
  bool reconnect = false;
  bool split_writes = false;

  std::string queue_name;  // Empty for queues that last only as long as the run.
  std::size_t queues = 1;
  amqp::Table queue_arguments;
  Routing routing = Routing::default_exchange;
  std::size_t bindings = 0;  // Of a topic or headers exchange.
  bool unique_keys = false;
  bool dead_letters = false;

  std::size_t publishers = 1;
  std::size_t body_bytes = Stamp::bytes;
  bool persistent = false;
  std::uint8_t priority_max = 0;
  std::uint64_t expiration_ms = 0;
  bool correlation_ids = false;
  std::size_t extra_headers = 0;
  std::uint64_t unconfirmed_max = 0;  // Zero for no confirms.
  bool transactions = false;          // A commit then stands for the confirms.
  Replies replies = Replies::none;
  std::uint64_t in_flight_max = 0;
  std::uint64_t rate = 0;

  std::size_t consumers = 1;
  std::size_t slow_consumers = 0;  // The first so many.
  std::uint16_t prefetch = 1000;
  std::uint64_t ack_every = 100;  // Zero for no acks.
  std::uint64_t gets_max = 0;     // Zero for basic.consume.
  bool rejects = false;
  bool drain_only = false;

  std::uint64_t count = 0;
  Duration duration{};
  Duration warm_up{};
  Duration patience = 15s;
  bool json = false;
  bool quiet = false;

  bool confirms() const { return unconfirmed_max > 0; }
  // How many deliveries one publish causes.
  std::size_t copies() const { return routing == Routing::fanout ? queues : 1; }
  // Whether AMQP promises an order. It does not once several consumers have passed messages on.
  bool ordered() const {
    return (!rejects && replies == Replies::none) || (consumers == 1 && queues == 1);
  }
  // Whether the ledger can follow each message from publisher to consumer.
  bool traceable() const { return body_bytes >= Stamp::bytes && publishers > 0 && consumers > 0; }
};

// Empty after printing the help, if that was asked for.
Result<std::optional<Options>> parse_options(int argc, const char* const* argv);

}  // namespace warren::perf

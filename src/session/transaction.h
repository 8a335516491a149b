#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/share.h"
#include "message/batch.h"
#include "publishing/claims.h"
#include "publishing/shipment.h"
#include "session/refusals.h"
#include "session/reports.h"
#include "session/unacked.h"

namespace warren::session {

class Channel;

// What a channel in tx mode has published and settled since its last commit. A commit is not atomic
// across queues, as in RabbitMQ; but it settles nothing until all that it publishes is safe, so a
// message that is consumed and passed on in one transaction can be doubled but never lost.
class Transaction {
 public:
  explicit Transaction(Channel& channel);

  void hold(publishing::Shipment shipment);
  void hold_return(const MessageView& message);
  void hold(const Held& held, queue::Settlement settlement);
  publishing::Claims& claims() { return claims_; }
  Verdict check_size();
  // Whether the user may still do all that is held.
  Verdict check_access() const;
  void add_to(ClientCounts& counts) const;

  // Answers the client itself.
  void commit();
  void roll_back();

 private:
  Verdict settle_all();
  void drop_publishes();

  Channel& channel_;
  std::vector<publishing::Shipment> shipments_;
  std::vector<Batch> returns_;
  publishing::Claims claims_;
  std::uint64_t held_bytes_ = 0;
  Share::Stake held_;
  Share::Stake committing_;
  std::vector<std::pair<Held, queue::Settlement>> settlements_;
  std::size_t unsynced_queues_ = 0;
  bool partial_ = false;
};

}  // namespace warren::session

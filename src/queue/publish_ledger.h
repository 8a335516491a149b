#pragma once

#include <map>
#include <optional>

#include "io/network.h"
#include "message/change.h"
#include "queue/messages.h"

namespace warren::queue {

// Remembers what became of each gateway's publications, in the same record as their messages. So a
// publication that is repeated after a failover gets its original outcome and is not stored twice.
class PublishLedger {
 public:
  explicit PublishLedger(const Marks& marks);

  // How many of its messages were accepted, if it has been seen before.
  std::optional<std::uint32_t> outcome(io::Address from, Incarnation incarnation,
                                       const Publish& publish) const;
  // Call it right after the accepted messages were added to `change`.
  void record(io::Address from, Incarnation incarnation, const Publish& publish,
              std::uint32_t accepted, Change& change);

 private:
  struct Latest {
    Incarnation incarnation{};
    Sequence sequence{};
  };

  std::map<io::Address, Latest> latest_;
  std::map<MarkKey, std::uint32_t> refusals_;
};

}  // namespace warren::queue

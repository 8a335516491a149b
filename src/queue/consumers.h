#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "queue/attachment.h"

namespace warren::queue {

// A queue's consumers, and whose turn it is: the highest priority that has credit, in rotation.
class Consumers {
 public:
  struct Turn {
    Attachment* attachment;
    ConsumerId consumer;
    Credit credit;
    bool is_shared;  // Others could take the same messages.
    bool no_ack;
  };

  explicit Consumers(bool single_active) : single_active_(single_active) {}

  std::size_t count() const { return all_.size(); }
  // What those with credit could take now, added up until it reaches `enough_messages`.
  Credit spare(std::uint64_t enough_messages) const;

  Outcome add(Attachment& attachment, const Consume& consume);
  void remove(const Attachment& attachment, ConsumerId id);
  void remove_all(const Attachment& attachment);
  void allow(const Attachment& attachment, ConsumerId id, Credit total);
  void pause(const Attachment& attachment, ConsumerId id);
  void pause_all(const Attachment& attachment);

  bool any_ready() const { return !ready_.empty(); }
  Turn next() const;
  // Charges the consumer whose turn it was, and sends it to the back.
  void charge(const Run& run);

 private:
  using Key = std::pair<io::Address, ConsumerId>;
  using Place = std::pair<std::int64_t, std::uint64_t>;  // Inverted priority, then a ticket.
  struct Consumer {
    Attachment* attachment;
    ConsumerId id;
    ConsumerTerms terms;
    std::int64_t seniority;
    Credit total;
    Credit used;
    bool has_received = false;
    std::optional<Place> place;
    std::optional<bool> told_standing_by;

    Credit credit() const;
  };
  using All = std::map<Key, Consumer>;

  All::iterator erase(All::iterator entry);
  // Puts a consumer in the rotation or takes it out, as its credit and seniority say.
  void update(Consumer& consumer);

  bool single_active_;
  All all_;
  std::map<std::int64_t, Consumer*> by_seniority_;
  std::map<Place, Consumer*> ready_;
  std::uint64_t tickets_ = 0;
};

}  // namespace warren::queue

#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/ids.h"

// What Raft stores, and what it sends.
namespace warren::raft {

enum class Term : std::uint64_t {};
using Index = std::uint64_t;  // The first entry is 1.

// The end of a log. The greater position is the more up to date.
struct Position {
  Term term{};
  Index index = 0;
  friend auto operator<=>(const Position&, const Position&) = default;
};

struct Voters {
  std::vector<NodeId> nodes;  // Sorted.

  bool contains(NodeId node) const { return std::binary_search(nodes.begin(), nodes.end(), node); }
  template <class Predicate>
  bool majority(Predicate agrees) const {
    const auto agreeing = std::count_if(nodes.begin(), nodes.end(), agrees);
    return 2 * static_cast<std::size_t>(agreeing) > nodes.size();
  }
  friend bool operator==(const Voters&, const Voters&) = default;
};

// A leader's first entry. Once it is committed, so is everything before it.
struct TermStart {
  friend bool operator==(const TermStart&, const TermStart&) = default;
};

struct Entry {
  Term term{};
  std::variant<TermStart, Voters, std::string> content;  // The string is the user's command.
  friend bool operator==(const Entry&, const Entry&) = default;
};

// Stands for every entry up to `last`, all of them committed.
struct Snapshot {
  Position last;
  Voters voters;
  std::string state;
  friend bool operator==(const Snapshot&, const Snapshot&) = default;
};

struct Ballot {
  Term term{};
  std::optional<NodeId> vote;
  friend bool operator==(const Ballot&, const Ballot&) = default;
};

// All that a node keeps on disk. A new learner starts from an empty one.
struct Stored {
  Ballot ballot;
  Snapshot snapshot;
  std::vector<Entry> entries;  // Those after the snapshot.
  friend bool operator==(const Stored&, const Stored&) = default;
};

// Replaces the ballot, and the entries from `first` on.
struct Amendment {
  Ballot ballot;
  Index first = 0;
  std::vector<Entry> entries;
};

// Reaches the disk whole or not at all.
using Write = std::variant<Stored, Amendment>;

// False, with nothing changed, if the amendment would leave a gap or reach into the snapshot.
bool amend(Stored& stored, Amendment amendment);

// The pre-vote: "would you vote for me in the next term?"
struct Poll {
  Position last;
};
struct PollGranted {};

struct VoteRequest {
  Position last;
};
struct VoteGranted {};

// Without entries it is a heartbeat.
struct Append {
  Position previous;
  std::vector<Entry> entries;
  Index commit = 0;
  std::uint64_t round = 0;
  std::uint64_t attempt = 0;  // Rises when the leader backs up, so that it does so once per gap.
};

struct Accepted {
  Index received = 0;  // The log is known to match the leader's this far,
  Index durable = 0;   // and this much of that is on disk.
  std::uint64_t round = 0;
};

struct Rejected {
  Index may_match = 0;
  std::uint64_t round = 0;
  std::uint64_t attempt = 0;
};

// Asks a voter that holds the leader's whole log to campaign at once.
struct TakeOver {};

// Answers a request from an earlier term.
struct Outdated {};

struct Message {
  using Body = std::variant<Poll, PollGranted, VoteRequest, VoteGranted, Append, Snapshot, Accepted,
                            Rejected, TakeOver, Outdated>;
  Term term{};  // Always the sender's own, in a poll too.
  Body body;
};

struct Outgoing {
  NodeId to{};
  Message message;
};

}  // namespace warren::raft

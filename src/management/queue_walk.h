#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <tuple>

#include "management/call.h"

namespace warren::management {

// Works out an answer from the definitions of all the queues.
class QueueVisitor {
 public:
  virtual ~QueueVisitor() = default;
  virtual void visit(const definitions::Queue& queue) = 0;
  virtual json::value answer() const = 0;
};

// Shows the visitor each queue that exists throughout, hidden ones too, and then answers the call.
// It works on the first shard in short slices, between which messages flow.
void walk_queues(const CallPointer& call, std::unique_ptr<QueueVisitor> visitor);

// Counts queues and exchanges, and remembers the first few by name.
class NameSample {
 public:
  static constexpr std::size_t size_max = 20;

  void add(std::string_view vhost, std::string_view name, definitions::ResourceKind kind);
  // For one whose name the user may not see.
  void add_unnamed(definitions::ResourceKind kind);

  // {queue_count, exchange_count, sample: [{vhost, name, kind}]}
  json::object to_json() const;

 private:
  std::size_t queue_count_ = 0;
  std::size_t exchange_count_ = 0;
  std::set<std::tuple<definitions::ResourceKind, std::string, std::string>> first_;
};

}  // namespace warren::management

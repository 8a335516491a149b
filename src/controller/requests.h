#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "base/time.h"
#include "controller/contacts.h"
#include "controller/controller.h"
#include "controller/messages.h"
#include "controller/state.h"

namespace warren::controller {

// Requests on their way to the leader, in order, merged and cut into batches that each make one
// entry. They wait out a change of leader; the oldest go when they are too old or too many.
class RequestQueue {
 public:
  void add(Request request, Instant now);
  void expire(Instant now);
  std::optional<Request> take();

 private:
  struct Batch {
    Request request;
    Instant since;
  };

  template <class Kind, class Item>
  void add_items(std::vector<Item> Kind::*list, Kind& request, Instant now);

  std::deque<Batch> batches_;
};

// The command for a request, without what has been overtaken; empty if that is all of it.
std::optional<Command> command_for(Request request, const State& state);

// The operator's changes that this node has been asked for, and has not answered yet.
class PendingChanges {
 public:
  void add(Change change, Controller::Done done, Instant now);
  // `state` is null unless this node is in touch with a leader and has caught up since it started.
  void tick(const State* state, const Contacts& contacts, RequestQueue& requests, Instant now);
  void fail_all(const Error& error);

 private:
  struct Waiting {
    Change change;
    Controller::Done done;
    Instant give_up_at;
    Instant ask_at;
    raft::Index asked_at_index = 0;  // Zero until it has met a state.
  };

  std::vector<Waiting> waiting_;
};

}  // namespace warren::controller

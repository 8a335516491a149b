#pragma once

#include <functional>
#include <mutex>
#include <variant>
#include <vector>

#include "io/network.h"
#include "runtime/descriptor.h"

namespace warren::runtime {

using Mail = std::variant<io::Parcel, std::function<void()>>;

// What other threads have for one loop, in order. It has no bound of its own: its senders work
// under credit. It may outlive the loop.
class Mailbox {
 public:
  // `bell` is an eventfd that the loop watches.
  explicit Mailbox(Descriptor bell) : bell_(std::move(bell)) {}

  // Any thread. Makes a system call only if the loop is asleep.
  void put(Mail mail);

  // The rest belongs to the loop. After a true answer, the next `put` rings the bell.
  bool may_sleep();
  // Swaps the contents with `emptied`, so that both keep their capacity.
  void take(std::vector<Mail>& emptied);
  // Drops what is there, and all that comes later.
  void close();

 private:
  const Descriptor bell_;
  std::mutex mutex_;
  std::vector<Mail> mail_;
  bool asleep_ = false;
  bool closed_ = false;
};

}  // namespace warren::runtime

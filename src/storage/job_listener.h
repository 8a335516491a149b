#pragma once

#include "storage/inventory.h"

namespace warren::storage {

// How the loader and the housekeeper report to their store. Any call may change or erase logs.
class JobListener {
 public:
  virtual ~JobListener() = default;
  virtual void on_loaded(LogKey log) = 0;
  virtual void on_lost(const Loss& loss) = 0;
  virtual void on_failed(const Error& error) = 0;
};

}  // namespace warren::storage

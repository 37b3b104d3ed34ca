#pragma once

#include <condition_variable>
#include <mutex>

#include "pgoloop/store/store.hpp"

namespace pgoloop::daemon {

// A few connections to the store, which also bounds the requests that are worked on at once.
class StorePool {
 public:
  StorePool(fs::path root, std::size_t size) : root_(std::move(root)), idle_(size) {}

  // Waits for its turn.
  void lend(const std::function<void(store::Store&)>& work);

 private:
  std::unique_ptr<store::Store> take();
  void give_back(std::unique_ptr<store::Store> store);

  fs::path root_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<store::Store>> idle_;  // each is null until it is first needed
};

}  // namespace pgoloop::daemon

#include "store_pool.hpp"

namespace pgoloop::daemon {

void StorePool::lend(const std::function<void(store::Store&)>& work) {
  std::unique_ptr<store::Store> store = take();
  try {
    if (!store) store = std::make_unique<store::Store>(root_, store::Purpose::Change);
    work(*store);
  } catch (...) {
    give_back(std::move(store));
    throw;
  }
  give_back(std::move(store));
}

std::unique_ptr<store::Store> StorePool::take() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [this] { return !idle_.empty(); });
  std::unique_ptr<store::Store> store = std::move(idle_.back());
  idle_.pop_back();
  return store;
}

void StorePool::give_back(std::unique_ptr<store::Store> store) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(store));
  returned_.notify_one();
}

}  // namespace pgoloop::daemon

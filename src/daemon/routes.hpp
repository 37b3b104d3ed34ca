// The API, as docs/openapi.json describes it.
#pragma once

#include <atomic>

#include "http.hpp"
#include "pgoloop/daemon/daemon.hpp"
#include "pgoloop/daemon/health.hpp"
#include "pgoloop/store/generations.hpp"
#include "store_pool.hpp"

namespace pgoloop::daemon {

struct Service {
  const DaemonSpec& spec;
  Addresses addresses;
  std::vector<Route> routes;
  ErrorPages error_pages;
  std::atomic<bool> asked_to_stop = false;
  // Apart, so that slow uploads keep nobody from reading.
  StorePool for_bodies{spec.store, 32};
  StorePool for_the_rest{spec.store, 16};
};

// What a route's handler works with.
struct Call {
  Service& service;
  store::Store& store;
  const Request& request;
};

void add_route(Service& service, const char* method, const char* path, Access access,
               const std::function<Reply(const Call&)>& handle, std::uint64_t max_body_bytes = 0);

void add_api_routes(Service& service);
void add_page_routes(Service& service);

// Bad input from `find` becomes a 404.
template <typename Find>
auto or_not_found(const Find& find) {
  try {
    return find();
  } catch (const Damage&) {
    throw;
  } catch (const Error& error) {
    if (error.status() != ExitStatus::BadInput) throw;
    throw HttpError(404, error);
  }
}

}  // namespace pgoloop::daemon

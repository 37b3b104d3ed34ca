// The API, as docs/openapi.json describes it.
#pragma once

#include <atomic>

#include "http.hpp"
#include "pgoloop/daemon/daemon.hpp"
#include "pgoloop/daemon/health.hpp"
#include "pgoloop/store/generations.hpp"

namespace pgoloop::daemon {

struct Service {
  const DaemonSpec& spec;
  Addresses addresses;
  std::vector<Route> routes;
  std::atomic<bool> asked_to_stop = false;

  // Each thread has a connection of its own.
  store::Store& store() const;
};

void add_api_routes(Service& service);
void add_page_routes(Service& service);

// Bad input from `find` becomes a 404.
template <typename Find>
auto or_not_found(const Find& find) {
  try {
    return find();
  } catch (const Error& error) {
    if (error.status() != ExitStatus::BadInput) throw;
    throw HttpError(404, error);
  }
}

}  // namespace pgoloop::daemon
